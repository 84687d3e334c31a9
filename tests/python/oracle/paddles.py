"""Asks a Paddle worker for a model and its outputs, and keeps the answers on disk by content."""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np

# The variable that names each dialect's Python.
PYTHONS = {"legacy": "SAMPAN_PADDLE2", "pir": "SAMPAN_PADDLE3"}
WORKER = Path(__file__).with_name("worker.py")


def _version(python):
    script = "import importlib.metadata as m; print(m.version('paddlepaddle'))"
    return subprocess.check_output([python, "-I", "-c", script])


def worker_environment():
    threads = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    # A sanitizer's runtime, if one is preloaded, is for Sampan alone.
    environment = {k: v for k, v in os.environ.items() if k != "LD_PRELOAD"}
    return {**environment, **threads, "GLOG_minloglevel": "3"}


def run_script(python, cache, script, request=b""):
    """The file that `script` writes to the path in its argument. It runs only if that is not kept yet."""
    digest = hashlib.sha256(_version(python) + request + Path(script).read_bytes())
    path = cache / f"eager-{digest.hexdigest()[:16]}.npz"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            draft = Path(folder) / path.name
            subprocess.run([python, "-I", script, draft], input=request, env=worker_environment(), check=True)
            draft.replace(path)
    return path


class RefusedError(Exception):
    """Paddle would not export or run a model, or crashed on it."""


class Paddle:
    """One installation of Paddle. Its process starts with the first request not in the cache."""

    def __init__(self, dialect, python, cache):
        self.dialect = dialect
        self._python = python
        self._cache = Path(cache)
        self._process = None
        self._replies = None

    def export(self, request, arrays):
        """The folder of the model and of its `case*.npz` files."""
        text = json.dumps(request, indent=1)
        digest = hashlib.sha256(self._identity + text.encode())
        for name, array in arrays.items():
            digest.update(f"{name}{array.dtype}{array.shape}".encode() + array.tobytes())
        folder = self._cache / digest.hexdigest()[:16]
        if not folder.exists():
            self._fill(folder, text, arrays)
        if (refusal := folder / "refused.txt").exists():
            raise RefusedError(refusal.read_text())
        return folder

    def close(self):
        if self._process:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()
            self._replies.close()
            self._process = None

    @functools.cached_property
    def _identity(self):
        return _version(self._python) + WORKER.read_bytes()

    def _fill(self, folder, text, arrays):
        self._cache.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix="draft", dir=self._cache))
        try:
            (draft / "request.json").write_text(text)
            np.savez(draft / "arrays.npz", **arrays)
            if reason := self._ask(draft):
                (draft / "refused.txt").write_text(reason)
            (draft / "arrays.npz").unlink()
            with contextlib.suppress(OSError):  # another process got there first
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _ask(self, folder):
        if not self._process:
            self._start()
        try:
            print(folder, file=self._process.stdin, flush=True)
            reply = self._replies.readline()
        except BaseException:
            self.close()  # or the next request would get this one's reply
            raise
        if not reply:
            self.close()
            raise RuntimeError(f"Paddle's worker ended; try: {self._python} -c 'import paddle'")
        return reply.strip()

    def _start(self):
        ours, theirs = os.pipe()
        self._process = subprocess.Popen(
            [self._python, "-I", str(WORKER), str(theirs)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[theirs],
            env=worker_environment(),
            text=True,
            start_new_session=True,
        )
        os.close(theirs)
        self._replies = os.fdopen(ours)
