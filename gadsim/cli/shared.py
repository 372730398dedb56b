"""What several commands do alike: finding a loss, reaching a cluster, and saving files."""

import hashlib
import re
import sys
from argparse import Namespace
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TextIO

import matplotlib
import pandas as pd

from gadsim.cli.cluster import dask_cluster
from gadsim.cli.flags.drawing import LOOK
from gadsim.io.output import writable_folder, write_csv, write_figure, write_text

_LONGEST_VALUE = 32
_LONGEST_NAME = 180


def load_loss(text: str) -> Any:
    """A built-in loss's name as it is, or the `Loss` that MODULE:NAME refers to."""
    if ":" not in text:
        return text
    from gadsim.losses.custom.loss import Loss

    module, _, name = text.rpartition(":")
    if module.endswith(".py"):
        sys.path.insert(0, str(Path(module).parent))
        module = Path(module).stem
    else:
        sys.path.insert(0, str(Path.cwd()))
    try:
        loss = getattr(import_module(module), name)
    except Exception as error:  # the user's module can raise anything
        raise ValueError(f"loss {text!r} could not be loaded: {error}") from error
    if not isinstance(loss, Loss):
        raise TypeError(f"loss {text!r} must be a gadsim.Loss, got {type(loss).__name__}")
    return loss


def cluster(options: Namespace) -> AbstractContextManager[None]:
    """Where joblib's tasks go: the cluster at --scheduler, or else this machine."""
    return nullcontext() if options.scheduler is None else dask_cluster(options.scheduler)


def file_stem(prefix: str, settings: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    """A name that says each setting that differs from its default."""
    changed = {name: value for name, value in settings.items() if value != defaults.get(name)}
    parts = [prefix, *(f"{name}={_spell(value)}" for name, value in changed.items())]
    return _shortened(re.sub(r"[^\w.,=+-]", "-", "_".join(parts)), _LONGEST_NAME)


def _spell(value: Any) -> str:
    values = value if isinstance(value, list) else [value]
    texts = [str(one).removesuffix(".0") for one in values]
    whole = ",".join(texts)
    if len(whole) <= _LONGEST_VALUE:
        return whole
    return f"{texts[0]}..{texts[-1]}x{len(texts)}-{_digest(whole)}"


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}-{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:6]


class Output:
    """The --out folder, checked before any work starts. Each file written is named."""

    def __init__(self, options: Namespace, names_to: TextIO | None = None):
        self._folder = writable_folder("--out", options.out)
        self._formats = list(dict.fromkeys(getattr(options, "format", ())))
        self._names_to = names_to
        matplotlib.use("agg")
        #: The flags' values, as keyword arguments for any function that draws.
        self.look = {name: getattr(options, name) for name in LOOK if name in options}
        self.x, self.map_y = (getattr(options, name, None) for name in ("x", "map_y"))
        if self.x and self.x == self.map_y:
            raise ValueError(f"--x and --map-y must be different settings, got {self.x} for both")
        if any(value != LOOK[name] for name, value in self.look.items()):
            from gadsim.plots.look import Look

            Look(**self.look)

    def table(self, stem: str, table: pd.DataFrame) -> None:
        """Write a CSV file."""
        self._announce(write_csv(table, self._folder / f"{stem}.csv"))

    def text(self, name: str, text: str) -> None:
        """Write a text file."""
        self._announce(write_text(text, self._folder / name))

    def figure(self, stem: str, figure: Any) -> None:
        """Write a figure in each format, and close it."""
        from matplotlib.pyplot import close

        for ending in self._formats:
            self._announce(write_figure(figure, self._folder / f"{stem}.{ending}"))
        close(figure)

    def _announce(self, path: Path) -> None:
        with suppress(BrokenPipeError):  # a reader that has left must not cost the later files
            print(f"wrote {path}", file=self._names_to, flush=True)
