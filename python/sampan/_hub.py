"""Models on the Hugging Face hub. Each is downloaded once, into huggingface_hub's cache."""

from __future__ import annotations

import os
import re
import threading
from pathlib import Path

from . import _native
from ._errors import ModelError

_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_FILE_ENDINGS = (".json", ".pdmodel", ".pdiparams", ".nb", ".sampan", ".tar", ".gz", ".tgz", "__model__")
_GRAPHS = ("inference.json", "inference.pdmodel", "model.json", "model.pdmodel")
_SECONDS_TO_ANSWER = 4  # The most that someone with no network waits for the built-in models.


def is_name(name: str) -> bool:
    """Whether `name` is like "PaddlePaddle/PP-OCRv5_mobile_det" and not a local path, even a mistyped one."""
    return (
        _NAME.fullmatch(name) is not None
        and not name.endswith(_FILE_ENDINGS)
        and not os.path.lexists(os.path.dirname(name))
    )


def locate(name: str) -> str:
    """The folder that holds a hub model. What is not a hub name is returned as it is, with no request."""
    if not is_name(name):
        return name
    try:
        return fetch(name)
    except ModelError as error:
        raise ModelError(f"{name}: there is no such file or folder, and {error}") from None


def fetch(name: str) -> str:
    """The folder that holds a hub model. Once that is complete, the hub is never asked again."""
    try:
        return _cached(name) or _download(name)
    except ModelError:
        raise
    except Exception as error:  # huggingface_hub passes on those of its HTTP library, which it has changed.
        raise ModelError(_reason(error)) from None


def _weights(graph: str) -> str:
    return os.path.splitext(graph)[0] + ".pdiparams"


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _reason(error: Exception) -> str:
    if status := _status(error):
        return f"the hub refuses it or does not have it (HTTP {status})"
    detail = next(iter(str(error).splitlines()), type(error).__name__)
    return f"it cannot be downloaded from the hub ({detail})"


def _cached(name: str) -> str | None:
    """Looks in the cache by its documented layout: importing the client would take longer than a page."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "models--" + name.replace("/", "--"))
    branch = repository / "refs" / "main"
    if not branch.is_file():
        return None
    folder = repository / "snapshots" / branch.read_text().strip()
    is_whole = any((folder / graph).is_file() and (folder / _weights(graph)).is_file() for graph in _GRAPHS)
    return str(folder) if is_whole else None


def _exists(name: str, file: str) -> bool:
    """Asks the hub once, where a download would retry for a minute. Looking up a host has no timeout of its
    own, so the request has a thread that can be left behind."""
    from huggingface_hub import get_hf_file_metadata, get_session, hf_hub_url

    outcome: list[bool | Exception] = []

    def ask() -> None:
        try:
            get_hf_file_metadata(hf_hub_url(name, file), timeout=2 * _SECONDS_TO_ANSWER)
            outcome.append(True)
        except Exception as error:
            outcome.append(False if _status(error) == 404 else error)

    get_session()  # Loading certificates is slow on a busy machine, and is no fault of the hub.
    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(_SECONDS_TO_ANSWER)
    if not outcome:
        raise TimeoutError(f"no answer in {_SECONDS_TO_ANSWER} seconds")
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return outcome[0]


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download

    graph = next((file for file in _GRAPHS if _exists(name, file)), None)
    if graph is None:
        raise ModelError(f"the hub has no Paddle model of that name (none of {', '.join(_GRAPHS)})")
    if settings := next((file for file in _native.settings_names if _exists(name, file)), None):
        hf_hub_download(name, settings)
    hf_hub_download(name, _weights(graph))
    # The graph comes last, so a download that was cut short is never taken for a whole one.
    return os.path.dirname(hf_hub_download(name, graph))
