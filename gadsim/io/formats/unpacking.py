"""From whatever was given to a plain file on disk, which pandas parses on several threads."""

import itertools
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import charset_normalizer
import numpy as np
import xopen

from gadsim.checks import listed
from gadsim.io.limits import check_bytes, check_cells

ZIP_SIGNATURE = b"PK\x03\x04"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_SPAN, _BLOCK, _SAMPLE = 2**23, 2**18, 2**12


class Text(NamedTuple):
    """A file in UTF-8, with lines that end in LF."""

    path: Path
    n_lines: int
    has_spaces: bool


class _Span(NamedTuple):
    """What one thread finds in its part of a file."""

    n_lines: int
    sample: bytes  # the first block that is not just ASCII, and so shows the encoding
    has_nul: bool
    has_spaces: bool


def unpacked(name: str, scratch: Path) -> Path:
    """The file itself, or a copy in `scratch` of what it, or standard input for "-", holds."""
    path = Path(name)
    with ExitStack() as stack:
        if name == "-":
            path = _copied(sys.stdin.buffer, scratch)
        elif not path.is_file():  # a pipe can be read only once
            path = _copied(stack.enter_context(path.open("rb")), scratch)
        # Opened by its descriptor, the stream has no name for xopen to go by.
        named = stack.enter_context(path.open("rb", buffering=0))
        stored = stack.enter_context(open(named.fileno(), "rb", closefd=False))
        if stored.peek(4).startswith(ZIP_SIGNATURE):
            archive = stack.enter_context(zipfile.ZipFile(stored))
            if _WORKBOOK_PARTS & set(archive.namelist()):
                return path
            content = archive.open(_only_member(archive))
        else:
            content = xopen.xopen(stored, "rb", threads=0)
        try:
            return path if content is stored else _copied(stack.enter_context(content), scratch)
        except (ValueError, OSError):
            raise
        except Exception as error:  # each of xopen's decompressors has a class of its own
            raise OSError(str(error)) from error


def as_utf8(path: Path, scratch: Path) -> Text:
    """The file itself, or a copy in `scratch` if its encoding or its line ends must change."""
    check_bytes(size := path.stat().st_size)
    # Not joblib's workers, which the user may have put on machines that lack the file.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        spans = list(pool.map(partial(_scanned, path), range(0, size, _SPAN)))
    with path.open("rb") as stream:
        has_bare_returns = b"\r" in stream.read(_BLOCK).replace(b"\r\n", b"")[:-1]
    encoding = _encoding(next((span.sample for span in spans if span.sample), b""))
    if encoding != "utf_8" or has_bare_returns:
        with (
            path.open(encoding=encoding, errors="replace") as text,
            tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=scratch, delete=False) as copy,
        ):
            shutil.copyfileobj(text, copy)
        return as_utf8(Path(copy.name), scratch)
    if any(span.has_nul for span in spans):  # at which pandas would silently cut a number short
        raise _no_text("it holds a NUL character, as binary or damaged files do")
    return Text(path, sum(span.n_lines for span in spans), any(span.has_spaces for span in spans))


def _scanned(path: Path, start: int) -> _Span:
    n_lines, sample, has_nul, has_spaces = 0, b"", False, False
    with path.open("rb") as stream:
        stream.seek(start)
        for block in itertools.islice(_blocks(stream), _SPAN // _BLOCK):
            signed = np.frombuffer(block, np.int8)  # NumPy scans it several times faster
            n_lines += int(np.count_nonzero(signed == ord("\n")))
            has_spaces = has_spaces or b" " in block
            if signed.min() <= 0:
                sample, has_nul = sample or _whole_characters(block), has_nul or b"\0" in block
    return _Span(n_lines, sample, has_nul, has_spaces)


def _encoding(sample: bytes) -> str:
    candidates = _WIDE if sample.count(0) > len(sample) / 8 else _NARROW
    readings = charset_normalizer.from_bytes(
        sample, cp_isolation=candidates, threshold=np.inf, preemptive_behaviour=False
    )
    if not readings:
        raise _no_text("it is not in UTF-8, UTF-16, UTF-32 or Windows-1252")

    # The library ranks readings as prose, and so prefers "modÃ¨le;â‚¬" to "modèle;€".
    def share_of_digits(reading: charset_normalizer.CharsetMatch) -> float:
        text = str(reading)
        return sum(map(text.count, "\r\n0123456789")) / max(1, len(text))

    return max(readings, key=share_of_digits).encoding


def _whole_characters(block: bytes) -> bytes:
    """A full block may end inside a character; four bytes of ASCII do not, in any encoding."""
    ends = range(_BLOCK, 0, -4) if len(block) == _BLOCK else ()
    return block[: next((end for end in ends if block[end - 4 : end].isascii()), _BLOCK)]


def _no_text(cause: str) -> ValueError:
    return ValueError(f"the file must be delimited text, Parquet, a workbook or npy ({cause})")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _copied(stream: IO[bytes], scratch: Path) -> Path:
    """Copy a stream of unknown length, and stop as soon as it is past the limits."""
    n_cells = 0.0
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
        for block in _blocks(stream):
            sample = block[:_SAMPLE]
            n_sampled = max(map(sample.count, b",;\t|")) or len(sample.split())
            n_cells += n_sampled * len(block) / len(sample)
            check_cells(n_cells)
            check_bytes(copy.tell() + len(block))
            copy.write(block)
    return Path(copy.name)


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
    if len(members) != 1 or members[0].flag_bits & 1:
        names = listed(member.filename for member in members)
        raise ValueError(f"a zip archive must hold one file, with no password, got {names}")
    return members[0]
