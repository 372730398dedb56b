"""Writing files whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Without a date or a version in them, the same figure gives the same bytes.
_BLANK_METADATA: dict[str, dict[str, Any]] = {
    "png": {"Software": None},
    "pdf": {"Creator": None, "Producer": None, "CreationDate": None},
    "svg": {"Creator": None, "Date": None},
}
# Journals refuse Type 3 fonts, and cropping would change the width that was asked for.
_SAVING: dict[Any, Any] = {"svg.hashsalt": "gadsim", "pdf.fonttype": 42, "savefig.bbox": None}


def writable_folder(name: str, folder: str | os.PathLike[str]) -> Path:
    """The folder, once it is shown that it exists or can be made, and takes a file."""
    if not isinstance(folder, str | os.PathLike):
        raise TypeError(f"{name} must be the path of a folder, got {folder!r}")
    path = Path(folder).expanduser()
    try:
        existing = next(place for place in (path, *path.parents) if os.path.lexists(place))
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise ValueError(
            f"{name} must be a writable folder, got {str(folder)!r} ({error.strerror})"
        ) from error
    return path


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """A temporary name to write to, which becomes `path` only if the writing finishes."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        # The system's message names the temporary file, or none.
        raise type(error)(f"could not write {path}: {error.strerror or error}") from error


def write_text(text: str, path: Path) -> Path:
    """Write UTF-8 text with the same line ends on every system."""
    with atomically(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
    return path


def write_csv(table: pd.DataFrame, path: Path) -> Path:
    """Write a table without its index. Text that a spreadsheet would run gets a leading '."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].map(_as_text))
    with atomically(path) as temporary:
        safe.to_csv(temporary, index=False, lineterminator="\n")
    return path


def _as_text(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def write_figure(figure: "Figure", path: Path) -> Path:
    """Write a figure as PNG, PDF or SVG, by the path's ending."""
    from matplotlib import rc_context

    kind = path.suffix.removeprefix(".")
    with atomically(path) as temporary, rc_context(_SAVING):
        figure.savefig(temporary, format=kind, dpi="figure", metadata=_BLANK_METADATA[kind])
    return path
