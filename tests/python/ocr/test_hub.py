"""Downloads and the fall-back to the built-in pair, against a stand-in for the hub on this machine."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DET, REC = "PaddlePaddle/PP-OCRv5_mobile_det", "PaddlePaddle/PP-OCRv5_mobile_rec"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append(self.path)
        hub.awake.wait()
        name, _, file = self.path[1:].partition("/resolve/")
        path = hub.models[name] / file.partition("/")[2] if name in hub.models else None
        found = path is not None and path.is_file()
        refused = path is None or (self.command == "GET" and path.name in hub.withheld)
        contents = path.read_bytes() if found and not refused else b""
        self.send_response(403 if refused else 200 if found else 404)
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", hashlib.sha256(contents).hexdigest())
        self.send_header("Content-Length", str(len(contents)))
        self.end_headers()
        return contents

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(pair):
    """Serves the built-in pair under the default names, with "$" read as "£" to tell it from the real one."""
    settings = pair / "rec" / "inference.yml"
    settings.write_text(settings.read_text().replace("'$'", "£"), encoding="utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.models, server.requests, server.withheld = {DET: pair / "det", REC: pair / "rec"}, [], set()
        server.awake = threading.Event()
        server.awake.set()
        server.handle_error = lambda *_: None  # A client that has given up closes its end.
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.awake.set()
        server.shutdown()


@pytest.fixture
def python(hub, tmp_path):
    """Runs a new process, since huggingface_hub reads its settings when it is imported."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path / "cache"),
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    options = {
        "env": environment,
        "cwd": tmp_path,
        "capture_output": True,
        "encoding": "utf-8",
        "timeout": 60,
    }
    return lambda *arguments: subprocess.run([sys.executable, *arguments], **options)


@pytest.fixture
def read(python, page_file):
    return lambda *flags: python("-m", "sampan", "ocr", page_file, *flags)


def assert_fell_back(ended, reason):
    assert ended.returncode == 0 and "$2.75" in ended.stdout, ended.stderr
    assert ended.stderr.count("\n") == 1 and "built-in" in ended.stderr and reason in ended.stderr


def test_the_defaults_are_downloaded_once(hub, read):
    first = read()
    assert "£2.75" in first.stdout and first.stderr == ""
    hub.requests.clear()
    assert read().stdout == first.stdout
    assert hub.requests == []


def test_a_refusal_of_either_model_falls_back(hub, read):
    del hub.models[REC]
    assert_fell_back(read(), "HTTP 403")


def test_silence_falls_back(hub, read):
    hub.awake.clear()
    assert_fell_back(read(), "no answer")


def test_half_a_download_is_not_taken_for_a_model(hub, read):
    hub.withheld.add("inference.pdiparams")
    assert_fell_back(read("--det", "builtin"), "HTTP 403")
    hub.withheld.clear()
    assert "£2.75" in read("--det", "builtin").stdout


def test_a_named_model_is_never_replaced(hub, read, pair):
    hub.models.clear()
    ended = read("--det", DET, "--rec", "builtin")
    assert (ended.returncode, ended.stdout) == (1, "") and DET in ended.stderr
    ended = read("--rec", pair / "rec")
    assert "£2.75" in ended.stdout and "built-in" in ended.stderr


def test_a_local_path_causes_no_request(hub, python, pair):
    (pair.parent / "models").mkdir()
    script = """
import pathlib, sampan
sampan.OCR(det="модели/det", rec="builtin")
for path in ["typo", "./a/b", "/a/b", "a/b/c", "a/b/", "models/typo", "a/model.pdmodel", pathlib.Path("a/b")]:
    for load in (sampan.load, sampan.OCR):
        try:
            load(path)
        except sampan.ModelError:
            print("refused")
"""
    ended = python("-c", script)
    assert ended.stdout == "refused\n" * 16, ended.stderr
    assert hub.requests == []


def test_load_takes_a_name(hub, python, pair):
    (pair / "det" / "inference.yml").unlink()
    hub.models["someone/old-1.0"] = pair / "det"
    ended = python("-c", "import sampan; print(sampan.load('someone/old-1.0').inputs[0].shape[1])")
    assert ended.stdout == "3\n", ended.stderr


@pytest.mark.parametrize("settings", ["infer_cfg.yml", "deploy.yaml", "inference_cls.yaml"])
def test_settings_of_any_name_are_downloaded(hub, python, pair, tmp_path, settings):
    (pair / "det" / "inference.yml").rename(pair / "det" / settings)
    ended = python("-c", f"import sampan; sampan.load('{DET}')")
    assert len(list(tmp_path.glob(f"cache/**/snapshots/*/{settings}"))) == 1, ended.stderr
