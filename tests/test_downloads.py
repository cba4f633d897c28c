"""The real clients, against a local server that answers in the services' formats."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import ucimlrepo.fetch
from sklearn.datasets import _openml

from evohull import EvohullError
from evohull.study import datasets
from evohull.table.kinds import Kind


@pytest.fixture
def server(monkeypatch, tmp_path):
    pages = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 412)
            self.end_headers()
            page = pages.get(self.path, "")
            self.wfile.write((page if isinstance(page, str) else json.dumps(page)).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        url = f"http://127.0.0.1:{http.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(datasets, "user_cache_path", lambda name: tmp_path)
        monkeypatch.setattr(ucimlrepo.fetch, "API_BASE_URL", f"{url}/uci")
        for part in ("INFO", "FEATURES", "QUALITIES"):
            monkeypatch.setattr(_openml, f"_DATA_{part}", f"{url}/{part}/{{}}")
        threading.Thread(target=http.serve_forever, daemon=True).start()
        yield url, pages
        http.shutdown()


def serve_openml(url, pages, counts):
    rows = "".join(
        f"{i},{label}\n" for label, count in zip("ab", counts, strict=True) for i in range(count)
    )
    pages["/file"] = arff = (
        f"@relation r\n@attribute x numeric\n@attribute y {{a,b}}\n@data\n{rows}"
    )
    digest = hashlib.md5(arff.encode()).hexdigest()
    described = {"status": "active", "format": "ARFF", "url": f"{url}/file", "md5_checksum": digest}
    pages["/INFO/40"] = {"data_set_description": described}
    plain = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": "0", "name": "x", "data_type": "numeric", "is_target": "false", **plain},
        {"index": "1", "name": "y", "data_type": "nominal", "is_target": "true", **plain},
    ]
    pages["/FEATURES/40"] = {"data_features": {"feature": features}}
    pages["/QUALITIES/40"] = {"data_qualities": {"quality": []}}


def test_openml_data_is_checked_and_then_cached(server):
    serve_openml(*server, counts=(97, 110))
    with pytest.raises(EvohullError, match=r"should have classes of \(97, 111\)"):
        datasets.load_dataset("sonar", None)
    serve_openml(*server, counts=(97, 111))
    first = datasets.load_dataset("sonar", None)
    server[1].clear()
    assert datasets.load_dataset("sonar", None).fingerprint == first.fingerprint
    assert np.bincount(first.classes).tolist() == [111, 97]


def test_uci_data_keeps_its_nominal_columns(server):
    url, pages = server
    with pytest.raises(EvohullError, match="Could not download"):
        datasets.load_dataset("mammographic", None)
    roles = [
        ("Age", "Feature", "Integer"),
        ("Shape", "Feature", "Integer"),
        ("Density", "Feature", "Categorical"),
        ("y", "Target", "Binary"),
    ]
    variables = [dict(zip(("name", "role", "type"), role, strict=True)) for role in roles]
    described = {
        "name": "m",
        "data_url": f"{url}/csv",
        "additional_info": None,
        "intro_paper": None,
    }
    pages["/uci?id=161"] = {"status": 200, "data": {**described, "variables": variables}}
    pages["/csv"] = "Age,Shape,Density,y\n" + "40,1,3,0\n" * 516 + "60,,2,1\n" * 445
    assert [c.kind for c in datasets.load_dataset("mammographic", None).columns] == [
        Kind.NUMBER,
        Kind.CODE,
        Kind.CODE,
    ]
