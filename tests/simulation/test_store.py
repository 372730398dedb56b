import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import gadsim
from gadsim.simulation import runner, scan, store
from tests.support import ROOT, python


@pytest.fixture
def scanned(monkeypatch):
    """Each (K, μ, start, stop) that is computed."""
    calls, real = [], scan._scan

    def spy(streams, start, stop, *rest):
        calls.extend((streams.curve.noise.K, mu, start, stop) for mu in set(streams.mu))
        return real(streams, start, stop, *rest)

    monkeypatch.setattr(scan, "_scan", spy)
    return calls


def test_a_wider_grid_computes_only_what_is_missing(tmp_path, scanned):
    expected = gadsim.simulate(K=[3, 4], mu=[0, 1, 2])
    gadsim.simulate(K=3, mu=[2, 0], cache=tmp_path)
    scanned.clear()
    assert gadsim.simulate(K=[3, 4], mu=[0, 1, 2], cache=tmp_path).equals(expected)
    assert sorted(call[:2] for call in scanned) == [(3, 1), (4, 0), (4, 1), (4, 2)]


@pytest.mark.parametrize(
    "change",
    [
        {"loss": "abs"},
        {"K": 3},
        {"sigma2": 2.000000000001},
        {"epsilon": 1},
        {"rho": 0.1},
        {"distribution": "student-t:6"},
        {"y": -1},
        {"weights": [1, 2]},
        {"n_samples": 999},
        {"seed": 1},
        {"statistic": "mean"},
        {"statistic": 0.9},
        {"sampler": "sobol"},
        {"quantities": ["gad", "wgt"]},
        {"offsets": [0, 1]},
        {"covariance": [[1, 0], [0, 2]], "sigma2": 2},
    ],
)
def test_every_setting_is_in_the_key(tmp_path, change):
    cell = {"K": 2, "mu": 0, "distribution": "student-t"}
    gadsim.simulate(**cell, cache=tmp_path)
    assert gadsim.simulate(**cell | change, cache=tmp_path).equals(gadsim.simulate(**cell | change))


def test_the_users_folder_stays_visible_to_git(tmp_path):
    gadsim.simulate(mu=0, cache=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["gadsim-cache"]


def test_the_code_is_in_the_key(tmp_path, scanned, monkeypatch):
    gadsim.simulate(mu=0, cache=tmp_path)
    monkeypatch.setattr(store, "source_digest", lambda: "edited")
    gadsim.simulate(mu=0, cache=tmp_path)
    assert len(scanned) == 2


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped bit"])
def test_a_damaged_entry_is_recomputed_and_mended(tmp_path, scanned, damage):
    expected = gadsim.simulate(mu=0, cache=tmp_path)
    (entry,) = tmp_path.rglob("*.pkl")
    content = bytearray(entry.read_bytes())
    content[content.index(expected.ci_low[0].tobytes()) + 6] ^= 1
    entry.write_bytes({"empty": b"", "cut": content[:100], "flipped bit": content}[damage])
    for _ in range(2):
        assert gadsim.simulate(mu=0, cache=tmp_path).equals(expected)
    assert len(scanned) == 2


def test_runs_share_a_folder(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(lambda _: gadsim.simulate(K=range(1, 6), cache=tmp_path), range(3)))
    assert all(table.equals(gadsim.simulate(K=range(1, 6))) for table in tables)


@pytest.mark.parametrize("statistic", ["median", "mean"])
def test_one_long_cell_resumes_part_way(tmp_path, scanned, monkeypatch, statistic):
    monkeypatch.setattr(runner, "_TASK_WORK", 3_000_000)
    cell = {"K": 300, "mu": 0, "n_samples": 40_000, "n_jobs": 1, "statistic": statistic}
    expected = gadsim.simulate(**cell)
    all_pieces, spy = scanned.copy(), scan._scan
    scanned.clear()

    def interrupt_the_fifth(*task):
        if len(scanned) == 4:
            raise KeyboardInterrupt
        return spy(*task)

    with monkeypatch.context() as patch:
        patch.setattr(scan, "_scan", interrupt_the_fifth)
        with pytest.raises(KeyboardInterrupt):
            gadsim.simulate(**cell, cache=tmp_path)
    assert gadsim.simulate(**cell, cache=tmp_path).equals(expected)
    assert scanned == all_pieces
    assert not list(tmp_path.rglob("pieces*"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_command_leaves_usable_work(tmp_path, scanned, how):
    flags = "--K 90 --mu 0 --sigma2 2:999:998 --epsilon 0.5 --n-samples 1e5 --n-jobs 2 --cache kept"
    with subprocess.Popen(
        [sys.executable, "-m", "gadsim", "sweep", *flags.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while len(list(tmp_path.glob("kept/*/cells*/*/output.pkl"))) < 6 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, how))
        messages = process.communicate(timeout=60)[1]
    if how == "SIGINT":
        assert process.returncode == 130
        assert messages.endswith("gadsim: interrupted\n")
        assert "Traceback" not in messages
    assert not (tmp_path / "results").exists()
    resumed = gadsim.simulate(K=90, mu=0, n_samples=1e5, cache=tmp_path / "kept")
    assert not scanned
    pd.testing.assert_frame_equal(resumed, gadsim.simulate(K=90, mu=0, n_samples=1e5))


def test_compiled_code_is_cached_never_stale_and_optional(tmp_path):
    shutil.copytree(
        ROOT / "gadsim", tmp_path / "gadsim", ignore=shutil.ignore_patterns("__pycache__")
    )
    program = (
        "import gadsim, logging; logging.basicConfig(level='INFO');"
        "print(gadsim.decompose(0, [[1, 3]], 'squared').wgt[0])"
    )
    settings = {"cwd": tmp_path, "env": {"NUMBA_CACHE_DIR": ""}}
    assert "compiling" in python("-c", program, **settings).stderr
    assert "compiling" not in python("-c", program, **settings).stderr

    # An edit to a helper in another file must show, even where nothing can be cached.
    helper = tmp_path / "gadsim" / "kernel" / "block.py"
    helper.write_text(helper.read_text().replace("deviation * deviation", "10"))
    assert python("-c", program, **settings).stdout == "14.0\n"
    for folder in list(tmp_path.rglob("__pycache__")):
        shutil.rmtree(folder)
    for package in list(tmp_path.rglob("__init__.py")):
        package.with_name("__pycache__").touch()  # a file in its place stops even root
    settings["env"] |= {"HOME": str(helper), "XDG_CACHE_HOME": str(helper)}
    assert python("-c", program, **settings).stdout == "14.0\n"
    assert not list(tmp_path.rglob("*.nbi"))
