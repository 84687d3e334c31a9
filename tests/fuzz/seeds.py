"""Packs the small models under some folders as first inputs for the fuzzers: seeds.py OUT FOLDER..."""

import hashlib
import re
import sys
from pathlib import Path

MARKER = b"\n--sampan--\n"
READERS = {".pdmodel": "program_desc", ".json": "pir", ".nb": "lite"}
LARGEST = 100_000
PER_SET_OF_OPS = 2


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
            seed = graph + MARKER + weights + MARKER
            target = Path(out, READERS[path.suffix], hashlib.sha1(seed).hexdigest())
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
