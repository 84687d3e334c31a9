"""Packs the small models under some folders as first inputs for the fuzzers: seeds.py OUT FOLDER..."""

import contextlib
import hashlib
import re
import struct
import sys
from pathlib import Path

import sampan

MARKER = b"\n--sampan--\n"
READERS = {".pdmodel": "program_desc", ".json": "pir", ".nb": "lite"}
LARGEST = 100_000
PER_SET_OF_OPS = 2


def add(folder, graph, weights):
    seed = graph + MARKER + weights + MARKER
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def optimized(model, scratch):
    """The graph and the weights of the model's `.sampan` file."""
    sampan.opt(model, scratch)
    file = scratch.read_bytes()
    scratch.unlink()
    settings, _, graph, _, weights = struct.unpack_from("<5Q", file, 16)
    return file[64 + settings :][:graph], file[len(file) - weights :]


def main(out, *folders):
    counts = {}
    for path in sorted(p for folder in folders for p in Path(folder).rglob("*") if p.suffix in READERS):
        files = [path, path.with_suffix(".pdiparams")]
        if not path.is_file() or sum(f.stat().st_size for f in files if f.exists()) > LARGEST:
            continue
        graph, weights = (f.read_bytes() if f.exists() else b"" for f in files)
        if path.suffix == ".json" and b'"base_code"' not in graph:
            continue
        # The scan leaves many models that differ only in their numbers, and so have the same words.
        words = frozenset(re.findall(rb"[a-z_]{4,}", graph)) - {b"true", b"false"}
        counts[words] = counts.get(words, 0) + 1
        if counts[words] <= PER_SET_OF_OPS:
            add(Path(out, READERS[path.suffix]), graph, weights)
            with contextlib.suppress(sampan.Error):  # Some of the tests' models are damaged.
                add(Path(out, "sampan"), *optimized(path, Path(out, "scratch.sampan")))


if __name__ == "__main__":
    main(*sys.argv[1:])
