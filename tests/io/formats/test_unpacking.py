"""A large file is scanned in parts, and what shows only in the last of them still counts."""

import pytest

from gadsim.io.formats import unpacking

N_ROWS = 100_000
BULK = b"y,a,site\n" + b"1.5,2.5,a\n2.5,2.0,b\n" * (N_ROWS // 2)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(unpacking, "_SPAN", unpacking._BLOCK)
    assert len(BULK) > 3 * unpacking._SPAN


def test_every_line_is_counted_once(file, tmp_path):
    assert unpacking.as_utf8(tmp_path / file(BULK), tmp_path).n_lines == N_ROWS + 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_late_accent_shows_the_encoding(encoding, file, tmp_path):
    last = "3.5,4.5,Orléans\n"
    text = unpacking.as_utf8(tmp_path / file(BULK + last.encode(encoding)), tmp_path)
    assert text.path.read_bytes() == BULK + last.encode()


def test_a_late_space_before_a_quoted_cell_is_skipped(file, read):
    reading = read(file(BULK + b'3.5, "4.5", "c, d"\n'))
    assert reading.experts.predictions[-1].tolist() == [4.5]


def test_a_late_nul_is_refused(file, read):
    with pytest.raises(ValueError, match="NUL"):
        read(file(BULK + b"3.5,4\x005,c\n"))
