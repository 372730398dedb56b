"""Keeping finished work in a joblib cache, so that a run can resume."""

import contextlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import joblib
import numba
import numpy as np
import scipy

from gadsim import __version__
from gadsim.arrays import Array, Floats
from gadsim.io.output import writable_folder
from gadsim.kernel.disk_cache import source_digest
from gadsim.simulation.grid import Batch, Curve
from gadsim.simulation.scan import Streams
from gadsim.simulation.tally import Brackets

# Streams, their brackets for a tally or their frames for a sum, and a range of samples.
PieceTask: TypeAlias = tuple[Streams, Brackets | Floats, int, int]

_LIBRARIES = (np, numba, scipy)


class Store:
    """Entries are only ever added, each by an atomic rename, so runs can share a folder.

    This uses the storage behind `joblib.Memory` rather than its decorator, because cells are
    computed in batches, often on other machines, but must be found again one by one.
    """

    def __init__(self, folder: str | os.PathLike[str]):
        # joblib hides its whole folder from git, so it must not be given the user's own.
        own_folder = writable_folder("cache", folder) / "gadsim-cache"
        self._backend = joblib.Memory(own_folder, verbose=0).store_backend
        self._context = (__version__, source_digest(), *(one.__version__ for one in _LIBRARIES))

    def cells(self, batch: Batch) -> dict[float, Floats]:
        """The statistics stored for this batch's curve and number of samples, by μ."""
        group = self._group(batch.curve, f"cells-{batch.n}")
        found: dict[float, Floats] = {}
        for path in Path(self._backend.location, group).glob("*"):
            if (entry := self._load(group, path.name)) is not None:
                found.update(zip(entry[0].tolist(), entry[1], strict=True))
        return found

    def add_cells(self, batch: Batch, statistics: Floats) -> None:
        """Store the statistics of a finished batch."""
        group = self._group(batch.curve, f"cells-{batch.n}")
        self._save(group, joblib.hash(batch.mu), (batch.mu, statistics))

    def piece(self, task: PieceTask) -> Any:
        """A stored part of a pass over a curve too long for one task, or None."""
        return self._load(*self._place(task))

    def add_piece(self, task: PieceTask, arrays: Sequence[Array]) -> None:
        """Store such a part."""
        self._save(*self._place(task), arrays)

    def _place(self, task: PieceTask) -> tuple[str, str]:
        (curve, mu, quantities), ends, start, stop = task
        ends = ends.ends if isinstance(ends, Brackets) else ends
        key = mu.tobytes() + quantities.tobytes() + ends.tobytes(), type(task[1]).__name__
        return self._group(curve, "pieces"), joblib.hash((key, start, stop))

    def drop_pieces(self, curve: Curve) -> None:
        """Free the parts once their cells are stored."""
        shutil.rmtree(Path(self._backend.location, self._group(curve, "pieces")), True)

    def _group(self, curve: Curve, kind: str) -> str:
        settings = (curve.loss.identity, curve.epsilon, curve.noise, curve.y, curve.weights)
        return f"{kind}-{joblib.hash(repr((self._context, settings, curve.summary)))}"

    def _save(self, group: str, name: str, value: Sequence[Array]) -> None:
        arrays = tuple(np.ascontiguousarray(array) for array in value)
        self._backend.dump_item([group, name], (arrays, _checksum(group, name, arrays)), verbose=0)

    def _load(self, group: str, name: str) -> Any:
        # Damage can make unpickling raise anything at all. The entry is then simply missing.
        with contextlib.suppress(Exception):
            arrays, checksum = self._backend.load_item([group, name], verbose=0)
            if checksum == _checksum(group, name, arrays):
                return arrays
        return None


def _checksum(group: str, name: str, arrays: tuple[Any, ...]) -> str:
    layout = repr((group, name, [(array.dtype.str, array.shape) for array in arrays]))
    return str(joblib.hash(layout.encode() + b"".join(array.tobytes() for array in arrays)))
