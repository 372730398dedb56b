import hashlib
import http.server
import io
import json
import os
import socket
import threading
import zipfile
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import _openml
from sklearn.linear_model import QuantileRegressor

from gadsim.studies.paper import downloads
from gadsim.studies.paper.tables import least_absolute_deviation
from tests.support import ROOT, python, refusal

API, PIMA_PATH = "/api/v1/json/data", "/data/v1/download/1"
CONTENT = b"M,0.5,15\n"
ARFF = b"@relation d\n@attribute mass numeric\n"
ARFF += b"@attribute class {tested_negative,tested_positive}\n@data\n"
ARFF += b"33.6,tested_positive\n" * 268 + b"26.6,tested_negative\n" * 500


def test_the_papers_tables_are_reproduced(tmp_path):
    if not (folder := os.environ.get("GADSIM_DATA_DIR")):
        pytest.skip("set GADSIM_DATA_DIR to a folder with the original UCI files")
    python(ROOT / "scripts" / "make_tables.py", "--data-dir", Path(folder).resolve(), cwd=tmp_path)
    table = pd.read_csv(tmp_path / "results" / "tables.csv")
    assert len(table) == 90
    assert (table.error[table.paper == 0] == 0).all()
    factor = np.exp(abs(np.log(table.error / table.paper))).fillna(1)
    assert (factor <= 2).sum() >= 62
    assert (factor <= 3).sum() >= 72
    assert table.error.between(table.error_q25, table.error_q75).all()
    for name in ("tables.md", "tables.tex"):
        text = (tmp_path / "results" / name).read_text("utf-8").replace("&", "|")
        for counts in ("19020 | 10", "768 | 8", "4177 | 7", "5875 | 20", "6497 | 11", "Wilcoxon"):
            assert counts in text


def test_least_absolute_deviation_is_exact():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(101, 3)), random.standard_t(2, 101)
    expected = QuantileRegressor(alpha=0).fit(X, y).predict(X)
    np.testing.assert_allclose(least_absolute_deviation(X, y, X), expected, atol=1e-9)


def archive(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as opened:
        opened.writestr("abalone.data", content)
    return stream.getvalue()


def point_at(address, monkeypatch, tmp_path):
    monkeypatch.setenv("GADSIM_DOWNLOADS", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "UCI", address)
    monkeypatch.setitem(downloads.SHA256, "abalone.data", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(_openml, "urlopen", lambda request: urlopen(address + request.selector))


@pytest.fixture
def served(monkeypatch, tmp_path):
    """What a loopback server in place of UCI and OpenML answers, by path; tests may change it."""
    pages = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        point_at(address, monkeypatch, tmp_path)
        flags = {
            "is_ignore": "false",
            "is_row_identifier": "false",
            "number_of_missing_values": "0",
        }
        features = [
            {"index": "0", "name": "mass", "data_type": "numeric", "is_target": "false"} | flags,
            {"index": "1", "name": "class", "data_type": "nominal", "is_target": "true"} | flags,
        ]
        description = {
            "id": "37",
            "name": "diabetes",
            "version": "1",
            "status": "active",
            "format": "ARFF",
            "description": "",
        }
        description |= {
            "file_id": "1",
            "url": address + PIMA_PATH,
            "md5_checksum": hashlib.md5(ARFF).hexdigest(),
        }
        pages |= {
            "/1/abalone.zip": archive(CONTENT),
            PIMA_PATH: ARFF,
            f"{API}/37": json.dumps({"data_set_description": description}).encode(),
            f"{API}/features/37": json.dumps({"data_features": {"feature": features}}).encode(),
            f"{API}/qualities/37": json.dumps({"data_qualities": {"quality": []}}).encode(),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield pages
        server.shutdown()


def test_files_are_downloaded_once(served):
    for _ in range(2):
        assert downloads.original_file("abalone.data", None) == CONTENT
        assert (
            downloads.original_file(downloads.PIMA, None).split()
            == [b"33.6,1"] * 268 + [b"26.6,0"] * 500
        )
        served.clear()


@pytest.mark.parametrize(
    "corrupt", [archive(b"M,0.5,16\n"), archive(CONTENT)[:-30]], ids=["changed", "cut"]
)
def test_a_corrupt_download_is_refused_and_a_corrupt_cache_is_mended(served, tmp_path, corrupt):
    good, served["/1/abalone.zip"] = served["/1/abalone.zip"], corrupt
    with pytest.raises(OSError, match="corrupt"):
        downloads.original_file("abalone.data", None)
    assert not list((tmp_path / "cache").iterdir())
    (tmp_path / "cache" / "abalone.zip").write_bytes(corrupt)
    served["/1/abalone.zip"] = good
    assert downloads.original_file("abalone.data", None) == CONTENT


@pytest.mark.filterwarnings("ignore")  # scikit-learn's, as it tries again
def test_a_corrupt_pima_is_refused(served):
    served[PIMA_PATH] = ARFF.replace(b"33.6", b"33.7")
    with pytest.raises(OSError, match="md5 checksum"):
        downloads.original_file(downloads.PIMA, None)


@pytest.mark.filterwarnings("ignore")
def test_without_a_network_the_message_says_what_to_do(monkeypatch, tmp_path, capsys):
    with socket.socket() as ours:  # bound but not listening, so it refuses
        ours.bind(("127.0.0.1", 0))
        point_at(f"http://127.0.0.1:{ours.getsockname()[1]}", monkeypatch, tmp_path)
        for name in ("abalone.data", downloads.PIMA):
            with pytest.raises(OSError, match=r"could not download .* --data-dir"):
                downloads.original_file(name, None)


def test_a_folder_without_the_original_files(tmp_path, capsys):
    flags = ("tables", "--data-dir", tmp_path, "--out", tmp_path)
    assert "must hold magic04.data" in refusal(capsys, *flags)
    (tmp_path / "magic04.data").write_text("1,2,g\n")
    assert "another checksum" in refusal(capsys, *flags)
