"""What the commands that judge predictions share."""

import io
import json
import logging
import math
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gadsim.checks import checked_epsilon, listed
from gadsim.cli.reading import read
from gadsim.cli.shared import Output, load_loss
from gadsim.io.output import writable_folder, write_text
from gadsim.losses.catalogue import kinds_taken
from gadsim.reports.page import as_page
from gadsim.reports.parts import Report, Section, printable
from gadsim.reports.result import Reported
from gadsim.reports.terminal import as_text

_MOST_NAMED = 60


class Job:
    """One run of such a command, from checking its flags to showing its result.

    Attributes
    ----------
    reading : Reading
        The files' content, with the column of --groups and the further `columns` that are named.
    arguments : dict
        Those that `analyze` and `select_weights` share.
    """

    def __init__(self, options: Namespace, *columns: str | None):
        # Whatever can be refused without the files is refused before they are read.
        self._options, self._written = options, io.StringIO()
        self._output = None if options.out is None else Output(options, self._written)
        self._page = None if options.html is None else _page_path(options.html)
        if loss := options.loss and load_loss(options.loss):
            kinds_taken(loss)
        checked_epsilon(options.epsilon)

        named = (name for name in (options.groups, *columns) if name is not None)
        self.reading = read(options, columns=list(dict.fromkeys(named)))
        for doubt in self.reading.doubts:
            logging.getLogger("gadsim").warning("warning: %s", printable(doubt))
        self.arguments: dict[str, Any] = {
            "y": self.reading.y,
            "predictions": self.reading.experts,
            "loss": loss,
            "epsilon": options.epsilon,
            "smoothing": options.smoothing,
            "sample_weight": self.reading.sample_weight,
            "groups": self.column(options.groups),
        }

    def column(self, name: str | None) -> "pd.Series | None":
        """One of the further columns, or None for a flag that was not given."""
        return None if name is None else self.reading.columns[name]

    def finish(
        self,
        result: Reported,
        details: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame],
        plots: Mapping[str, Callable[..., Any]],
    ) -> None:
        """Write the tables, the plots and the page; then print the report, or `details` as JSON.

        The files come first, so that a reader who stops listening loses none.
        """
        report = self._with_reading(result.report())
        if self._output:
            for stem, table in tables.items():
                self._output.table(stem, table)
            for stem, plot in plots.items():
                self._output.figure(stem, plot(**self._output.look))
        if self._page:
            print(f"wrote {write_text(as_page(report), self._page)}", file=self._written)

        if self._options.json:
            found = {"loss": details["loss"], **self._what_was_read(), **details}
            found["warnings"] = list(report.warnings)
            print(json.dumps(_plain_data(found), indent=2, allow_nan=False))
            print(self._written.getvalue(), end="", file=sys.stderr)
        else:
            text = f"{as_text(report)}\n\n{self._written.getvalue()}".rstrip()
            encoding = sys.stdout.encoding or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding))

    def _what_was_read(self) -> dict[str, Any]:
        return {
            "target": self.reading.target,
            "used": self.reading.experts.names,
            "left_out": dict(self.reading.left_out),
            "n_instances": len(self.reading.experts.predictions),
            "n_dropped": self.reading.n_dropped,
        }

    def _with_reading(self, report: Report) -> Report:
        reading = self.reading
        experts = listed(reading.experts.names, _MOST_NAMED)
        lines = [f"Target: {reading.target}", f"Experts: {experts}"]
        if reading.left_out:
            reasons = (f"{name} ({reason})" for name, reason in reading.left_out)
            lines.append(f"Left out: {listed(reasons, _MOST_NAMED)}")
        if self._options.drop_missing:
            n_rows = reading.n_dropped + len(reading.experts.predictions)
            lines.append(f"Dropped {reading.n_dropped:,} of {n_rows:,} rows")
        return report._replace(
            sections=[*report.sections, Section("The columns used", lines)],
            warnings=[*reading.doubts, *report.warnings],
        )


def _page_path(text: str) -> Path:
    path = Path(text).expanduser()
    # In `--html oof_*.csv` the shell would hand over a file of predictions.
    if path.is_dir() or (path.exists() and path.suffix.lower() not in (".html", ".htm")):
        raise ValueError(f"--html must name a new file or a page to replace, got {text!r}")
    writable_folder("the folder of --html", path.parent)
    return path


def _plain_data(value: Any) -> Any:
    """JSON has no NaN or infinity, so they become null and "inf"."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("index")
    if isinstance(value, dict | pd.Series):
        return {str(key): _plain_data(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
