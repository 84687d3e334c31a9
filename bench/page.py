"""Races Sampan with PaddleOCR and RapidOCR on whole pages, from file to text.

See docs/reference/benchmarks.md.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import sampan
from harness import contest, ppocr, report, scans, work
from PIL import Image

REFERENCE = "PaddleOCR"
# Each contestant's function in harness/readers.py, and the engine under it.
READERS = {
    report.OURS: ("sampan", None),
    "RapidOCR, OpenVINO": ("rapidocr", "openvino"),
    "RapidOCR, ONNX Runtime": ("rapidocr", "onnxruntime"),
    REFERENCE: ("paddleocr", None),
}


def parse() -> argparse.Namespace:
    parser = contest.parser(__doc__, threads=2, seconds=1)
    add = parser.add_argument
    add("pictures", type=Path, nargs="*", metavar="PICTURE", help="default: an A4 page of 25 lines")
    arguments = parser.parse_intermixed_args()
    for picture in arguments.pictures:
        if not picture.is_file():
            parser.error(f"{picture} is not a file")
    return arguments


def trained_models(folder: Path) -> dict[str, str]:
    """PP-OCRv4 in the forms that the readers take."""
    det, rec, dictionary = ppocr.trained_pair(folder)
    paths = {"det": det, "rec": rec, "dictionary": dictionary}
    for stage, model in (("det", det), ("rec", rec)):
        paths[f"{stage}_onnx"] = work.as_onnx(
            folder, model / "inference.pdmodel", model / "inference.pdiparams"
        )
    return {name: str(path) for name, path in paths.items()}


def race(
    picture: Path, names: list[str], models: dict[str, str], arguments: argparse.Namespace
) -> dict[str, contest.Result]:
    print(f"racing {picture.name}", file=sys.stderr)
    entries = {
        name: contest.Entry(
            Path(sys.executable) if name == report.OURS else work.python(arguments.work, "ocr"),
            f"readers.{READERS[name][0]}",
            {**models, "threads": arguments.threads, "engine": READERS[name][1]},
            {"PADDLE_PDX_CACHE_HOME": str(arguments.work / "paddlex")},
        )
        for name in names
    }
    return contest.hold(
        entries, str(picture.absolute()), arguments.threads, arguments.turns, arguments.seconds
    )


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def agreement(results: dict[str, contest.Result], name: str) -> str:
    if name not in results or REFERENCE not in results:
        return "fails"
    answers = results[name].answer, results[REFERENCE].answer
    exact, unspaced = (
        (Counter(map(form, answers[0])) & Counter(map(form, answers[1]))).total()
        for form in (str, _without_spaces)
    )
    return f"{exact} ({unspaced}) of {len(answers[1])}"


def scaling(scratch: Path, models: dict[str, str], arguments: argparse.Namespace) -> str:
    """Sampan's time on a small page, and on two pictures with ten times its pixels."""
    small = scans.clean_page((640, 480), 20, 8)
    tiled = Image.new("RGB", (2 * small.width, 5 * small.height))
    for tile in range(10):
        tiled.paste(small, (tile % 2 * small.width, tile // 2 * small.height))
    pages = {
        "Small page": small,
        "The same, enlarged": scans.clean_page((2024, 1518), 63, 8),
        "Ten of it": tiled,
    }
    results = []
    for title, page in pages.items():
        page.save(scratch / f"{title}.png")
        results.append(race(scratch / f"{title}.png", [report.OURS], models, arguments)[report.OURS])
    rows = [
        [title, f"{page.width}x{page.height}", *map(report.figure, (r.ms, r.ms / results[0].ms, r.peak_mb))]
        for (title, page), r in zip(pages.items(), results, strict=True)
    ]
    return report.table(["Picture", "Pixels", "ms", "Times as long", "Peak MB"], rows)


def main() -> int:
    arguments = parse()
    models, names = trained_models(arguments.work), list(READERS)
    with tempfile.TemporaryDirectory() as scratch:
        a4 = Path(scratch) / "A4, 150 dpi, 25 lines.png"
        scans.clean_page((1240, 1754), 28, 25).save(a4)
        results = {path.name: race(path, names, models, arguments) for path in arguments.pictures or [a4]}
        growth = scaling(Path(scratch), models, arguments)
    method = (
        f"{report.machine(arguments.threads)}; PP-OCRv4 mobile in f32, from a picture's file to its text, "
        f"with the same detector settings and no line orientation. Sampan {sampan.__version__}, PaddleOCR "
        f"{work.version('paddleocr')}, RapidOCR {work.version('rapidocr')}. {report.turns(arguments.turns)}. "
        "One picture is read again and again, which is the best case for the peers' caches of shapes."
    )
    times = [[p, *report.cells(r, names, "ms"), f"{report.lead(r) or 0:.2f}"] for p, r in results.items()]
    texts = [[p, *(agreement(r, name) for name in names[:-1])] for p, r in results.items()]
    sections = [
        method,
        "Milliseconds for one picture. The lead is the fastest peer's time over Sampan's.",
        report.table(["Picture", *names, "Lead"], times),
        f"Lines that are read as {REFERENCE} reads them, and in brackets with spaces ignored:",
        report.table(["Picture", *names[:-1]], texts),
        *report.cost_tables("Picture", results, names),
        "Sampan with ten times the pixels:",
        growth,
    ]
    svg = report.chart("Time from file to text (shorter is better)", results, names, method)
    report.publish(arguments.output, sections, svg)
    return 0 if all(len(result) == len(names) for result in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
