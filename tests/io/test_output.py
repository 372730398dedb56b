import errno

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from gadsim.io.output import atomically, write_csv, write_figure


@pytest.mark.parametrize("ending", ["png", "pdf", "svg"])
def test_the_same_figure_gives_the_same_bytes(tmp_path, ending):
    def written(name):
        figure, ax = plt.subplots()
        ax.plot([1, 2])
        return write_figure(figure, tmp_path / f"{name}.{ending}").read_bytes()

    assert written("a") == written("b")
    assert b"Date" not in (tmp_path / f"a.{ending}").read_bytes()


def write_half(path, failure):
    with atomically(path) as temporary:
        temporary.write_text("ha")
        raise failure


def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path):
    (tmp_path / "a").write_text("whole")
    with pytest.raises(KeyboardInterrupt):
        write_half(tmp_path / "a", KeyboardInterrupt)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_a_failed_write_names_its_file(tmp_path):
    full = OSError(errno.ENOSPC, "No space left on device")
    with pytest.raises(OSError, match=r"could not write .*a\.csv: No space left on device$"):
        write_half(tmp_path / "a.csv", full)
    (tmp_path / "b.csv").mkdir()
    with pytest.raises(OSError, match=r"could not write .*b\.csv: [\w ]+$"):
        write_csv(pd.DataFrame({"a": [1]}), tmp_path / "b.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["b.csv"]
