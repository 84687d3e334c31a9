"""Where the commands that take pictures arrive, once cli/pictures.cpp has parsed their flags."""

from __future__ import annotations

import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from .. import _files, _native
from .._errors import Misuse
from ._batch import Batch

# Each command's module and function. That takes the batch, and the options and its flags as keywords.
_COMMANDS = {
    "ocr": ("_ocr_command", "run"),
    **{name: ("_task_commands", name) for name in ("classify", "detect", "layout", "segment")},
}
_FOLDER_FLAGS = ("draw", "masks", "tables")
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".csv", ".html")


def run(command: str, names: list[str], options: _native.Options, flags: dict[str, Any]) -> int:
    # Our own limit on pixels applies, and damage that matters is an error.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    is_asked, is_quiet = flags.pop("progress"), flags.pop("quiet")
    shows_progress = sys.stderr is not None and not is_quiet and (is_asked or sys.stderr.isatty())
    if command == "eval":  # It goes through a list, not a batch of pages.
        from . import _eval_command

        return _eval_command.run(names, options, shows_progress, flags)
    outputs = []
    for flag in filter(flags.get, _FOLDER_FLAGS):
        outputs.append(folder := flags[flag])
        if folder.lower().endswith(_FILE_ENDINGS) and not Path(folder).exists():
            raise Misuse(f"--{flag} takes a folder, and {folder} is the name of a file")
        _files.check_writable(Path(folder))
    if flags.get("pdf"):  # A folder or one file, which its writer checks.
        outputs.append(flags["pdf"])
    module, function = _COMMANDS[command]
    work = getattr(import_module(f".{module}", __package__), function)
    batch = Batch(names, outputs, flags.pop("dpi"), shows_progress)
    return int(work(batch, as_json=flags.pop("json"), options=options, **flags))
