"""Writing files so that nothing is lost."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ._errors import Error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write to. Afterwards `path` holds all of it, or is as it was before.

    A symbolic link is written through, and a file that is replaced keeps its permissions.
    """
    try:
        mode = None
        with suppress(FileNotFoundError):
            mode = path.stat().st_mode
        if mode is not None and not stat.S_ISREG(mode):  # Renaming over a pipe or a device would replace it.
            with path.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".sampan-{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as file:
                if mode is not None:
                    with suppress(OSError):  # Some file systems have no permissions.
                        draft.chmod(mode & 0o777)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}") from None


def check_writable(folder: Path) -> None:
    """Says now what would otherwise be found out after long work."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise Error(f"cannot write into {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise Error(f"cannot write into {folder}: Permission denied")
