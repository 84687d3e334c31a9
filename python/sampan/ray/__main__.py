"""`python -m sampan.ray` is `sampan.ray.ocr` as a command."""

import argparse
import sys

from .._errors import Error
from . import _parts, ocr


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m sampan.ray",
        description="Read pictures and PDFs on the Ray cluster at RAY_ADDRESS, or on this machine.",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("inputs", nargs="+", metavar="IMAGE", help="pictures, PDFs, folders or patterns")
    add("-o", "--output", required=True, metavar="DIR", help="pages that it holds already are skipped")
    add("--format", choices=_parts.FORMATS, help="default: parquet")
    add("--workers", type=int, metavar="N", help="default: as many as the cluster's CPUs hold")
    add("--threads", type=int, metavar="N", help="for each worker; default: 1")
    add("--dpi", type=int, metavar="N", help="the resolution at which a PDF is drawn")
    for name in ("det", "rec", "cls", "dictionary", "orientation", "unwarp", "precision"):
        add(f"--{name}", help="as for sampan ocr")
    try:
        summary = ocr(**vars(parser.parse_args()))
    except Error as error:
        print(f"sampan: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("sampan: stopped; the same command goes on from here", file=sys.stderr)
        return 130  # What a shell reports for Ctrl-C.
    print(f"{summary.read} pages read, {summary.skipped} skipped, {len(summary.errors)} errors")
    return int(bool(summary.errors))


if __name__ == "__main__":
    sys.exit(main())
