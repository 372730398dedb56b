"""Keeping Numba's disk cache sound: never stale, mended when damaged, and free of old entries."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core.caching import FunctionCache

_ENGINE_FOLDERS = ("kernel", "losses", "simulation")
_SEAL = ".nbsum"


@cache
def source_digest() -> str:
    """A hash of all the source that can affect a computed number."""
    package = Path(__file__).parents[1]
    return _digest([path for name in _ENGINE_FOLDERS for path in (package / name).rglob("*.py")])


def _digest(paths: list[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()[:12]


def through_cache(jit: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Load the function's machine code from disk, or compile it with `jit` and store it."""
    function = _renamed(function)
    folder, name = Path(FunctionCache(function).cache_path), function.__qualname__

    def entry() -> list[Path]:
        return list(folder.glob(f"*.{name}-*.nb[ic]"))

    # Damaged machine code can crash the process, so it is checked before Numba reads it.
    seal = folder / f"{name}{_SEAL}"
    if not seal.exists() or seal.read_bytes() != _digest(entry()).encode():
        _remove(entry())
    dispatcher = jit(function, cache=True)
    if dispatcher.stats.cache_misses:
        seal.write_text(_digest(entry()))
        stored = (path for path in folder.iterdir() if path.suffix in (".nbi", ".nbc", _SEAL))
        _remove([path for path in stored if source_digest() not in path.name])
    return dispatcher


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _renamed(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy whose name, and so its cache file, changes with the source.

    Numba watches only a function's own file and would miss a change to an inlined helper.
    """
    copy = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    copy.__qualname__ = f"{distinct_name(function)}_{source_digest()}"
    return copy


def distinct_name(function: Callable[..., Any]) -> str:
    """A name that tells apart the functions that one factory makes, by what they enclose.

    Numba names cache files and machine symbols after a function. It numbers namesakes within a
    process, but code cached by two processes would share a symbol and call each other's steps.
    """
    tag = hashlib.sha256(repr(_lineage(function)).encode()).hexdigest()[:8]
    return f"{function.__name__}_{tag}"


def _lineage(value: Any) -> Any:
    if not isinstance(value, FunctionType):
        return value
    enclosed = [_lineage(cell.cell_contents) for cell in value.__closure__ or ()]
    return value.__module__, value.__name__, enclosed
