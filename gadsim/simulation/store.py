"""Keeping finished work in a joblib cache, so that a run can resume."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import Any

import joblib
import numba
import numpy as np

from gadsim import __version__
from gadsim.arrays import Floats
from gadsim.io.output import writable_folder
from gadsim.kernel.jit import source_digest
from gadsim.losses.base import identity
from gadsim.simulation.grid import Batch, Curve


class Store:
    """Entries are only ever added, each by an atomic rename, so runs can share a folder.

    This uses the storage behind `joblib.Memory` rather than its decorator, because cells are
    computed in batches, often on other machines, but must be found again one by one.
    """

    def __init__(self, folder: str | os.PathLike[str], n_samples: int):
        self._backend = joblib.Memory(writable_folder("cache", folder), verbose=0).store_backend
        self._context = (__version__, source_digest(), np.__version__, numba.__version__, n_samples)

    def cells(self, curve: Curve) -> dict[float, Floats]:
        """The statistics stored for this curve, by μ."""
        group = self._group(curve)
        found: dict[float, Floats] = {}
        for path in Path(self._backend.location, group).glob("*"):
            if (entry := self._load(group, path.name)) is not None:
                found.update(zip(entry[0].tolist(), entry[1], strict=True))
        return found

    def add_cells(self, batch: Batch, statistics: Floats) -> None:
        """Store the statistics of a finished batch."""
        self._save(self._group(batch.curve), joblib.hash(batch.mu), (batch.mu, statistics))

    def piece(self, curve: Curve, key: object) -> Any:
        """A stored part of a pass over a curve too long for one task, or None."""
        return self._load(self._group(curve, "pieces"), joblib.hash(key))

    def add_piece(self, curve: Curve, key: object, piece: Any) -> None:
        """Store such a part."""
        self._save(self._group(curve, "pieces"), joblib.hash(key), piece)

    def drop_pieces(self, curve: Curve) -> None:
        """Free the parts once their cells are stored."""
        shutil.rmtree(Path(self._backend.location, self._group(curve, "pieces")), True)

    def _group(self, curve: Curve, kind: str = "cells") -> str:
        settings = (identity(curve.loss), curve.epsilon, curve.noise, curve.y, curve.weights)
        return f"gadsim-{kind}-{joblib.hash(repr((self._context, settings)))}"

    def _save(self, group: str, name: str, value: tuple[Any, ...]) -> None:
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
