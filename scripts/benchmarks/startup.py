"""`fig_curves.py --loss hinge --K 7`, as a multiple of `import numba, seaborn`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import race

_SCRIPT = str(Path(__file__).parents[1] / "fig_curves.py")


def run() -> None:
    """Time the script with and without its compiled code on disk."""
    with tempfile.TemporaryDirectory() as folder:

        def python(*arguments: str, cache: str = folder) -> None:
            settings = os.environ | {"NUMBA_CACHE_DIR": cache}
            command = [sys.executable, *arguments]
            subprocess.run(command, cwd=folder, env=settings, capture_output=True, check=True)

        figure = (_SCRIPT, "--loss", "hinge", "--K", "7")
        imports, warm, cold = race(
            lambda: python("-c", "import numba, seaborn"),
            lambda: python(*figure),
            lambda: python(*figure, cache=tempfile.mkdtemp(dir=folder)),
            rounds=3,
        )
    print(f"imports {imports:.1f} s; warm {warm / imports:.2f}x; first run {cold / imports:.2f}x")
