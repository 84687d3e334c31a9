"""Measures what int8 and bf16 change in the answers of trained models. See docs/reference/benchmarks.md."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sampan
from harness import ppocr, report, scans, work
from PIL import Image

FORMS = ("int8", "bf16")
MOST_CHANGED, LEAST_COSINE = 0.01, 0.99


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("work", type=lambda name: Path(name).absolute(), metavar="WORK", help="a folder for the models")
    add("pictures", type=Path, nargs="*", metavar="PICTURE", help="more pages to read, not to calibrate on")
    add("--models", nargs="+", choices=["ocr", "minilm"], default=["ocr", "minilm"], help="default: both")
    add("--forms", nargs="+", choices=FORMS, default=FORMS, help="default: both")
    add("--calibration", type=int, default=8, metavar="N", help="pages to draw and calibrate on (default: 8)")
    add("--pages", type=int, default=20, metavar="N", help="other pages to draw and read (default: 20)")
    add("--bf16-isa", metavar="NAME", help='"emulated" gives the numerics of bf16 on any CPU, slowly')
    add("--threads", type=int, metavar="N")
    return parser.parse_intermixed_args()


def edits(a: str, b: str) -> int:
    """Levenshtein's distance, a row at a time."""
    letters, places = np.array([*map(ord, b)]), np.arange(len(b) + 1)
    row = places
    for letter in a:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (letters != ord(letter))))
        row = np.minimum.accumulate(row - places) + places
    return int(row[-1])


def changed(before: list[sampan.TextLine], after: list[sampan.TextLine]) -> int:
    """Each line is compared with those whose middles are nearest to it, whatever their order."""
    if not before:
        return sum(len(line.text) for line in after)
    boxes = np.array([line.box for line in before])
    low, high = boxes.min(axis=1), boxes.max(axis=1)
    found: list[list[str]] = [[] for _ in before]
    for line in sorted(after, key=lambda line: line.box[0][0]):
        middle = np.mean(line.box, axis=0)
        outside = np.linalg.norm(middle - np.clip(middle, low, high), axis=1)
        found[np.argmin(outside + np.linalg.norm(middle - (low + high) / 2, axis=1) / 1000)].append(line.text)
    return sum(edits(line.text, "".join(parts)) for line, parts in zip(before, found, strict=True))


def quantized(model: Path, output: Path, arguments: argparse.Namespace, calibrate: Any = None) -> Path:
    """With the default settings, once."""
    if not output.exists():
        print(
            sampan.opt(model, output, int8=True, calibrate=calibrate, threads=arguments.threads),
            file=sys.stderr,
        )
    return output


def in_bf16(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"precision": "bf16", "isa": arguments.bf16_isa}


def ocr(arguments: argparse.Namespace) -> tuple[str, bool]:
    models = dict(zip(("det", "rec"), ppocr.trained_pair(arguments.work)[:2], strict=True))
    sets = {
        f"{arguments.pages} drawn pages": [scans.scanned_page(1000 + seed) for seed in range(arguments.pages)]
    }
    sets[f"{len(arguments.pictures)} pictures"] = [Image.open(picture) for picture in arguments.pictures]
    sets = {name: pages for name, pages in sets.items() if pages}

    def read(**settings: Any) -> dict[str, list[list[sampan.TextLine]]]:
        reader = sampan.OCR(**(models | settings), threads=arguments.threads)
        return {name: [*map(reader, pages)] for name, pages in sets.items()}

    def settings_for(form: str) -> dict[str, Any]:
        if form == "bf16":
            return in_bf16(arguments)
        pages = [scans.scanned_page(seed) for seed in range(arguments.calibration)]
        return {
            stage: quantized(model, arguments.work / f"{stage}_{len(pages)}.sampan", arguments, pages)
            for stage, model in models.items()
        }

    exact, rows, passed = read(), [], True
    for form in arguments.forms:
        for name, pages in read(**settings_for(form)).items():
            count = sum(len(line.text) for lines in exact[name] for line in lines)
            wrong = sum(map(changed, exact[name], pages))
            rows.append([f"{form}, {name}", str(count), str(wrong), f"{wrong / max(count, 1):.2%}"])
            passed &= wrong < MOST_CHANGED * count
    return report.table(["PP-OCRv4 mobile", "Characters in f32", "Changed", "Share"], rows), passed


def minilm(arguments: argparse.Namespace) -> tuple[str, bool]:
    folder = arguments.work / "minilm"
    if not (folder / "sentences.npz").exists():
        script = work.script("export_minilm.py")
        subprocess.run([work.python(arguments.work, "export"), script, folder], check=True)
    sentences = list(np.load(folder / "sentences.npz").values())

    def embed(model: Path, **options: Any) -> Any:
        run = sampan.load(model, threads=arguments.threads, **options).run
        vectors = np.concatenate([run(tokens)[0] for tokens in sentences])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    exact, rows, passed = embed(folder), [], True
    for form in arguments.forms:
        if form == "bf16":
            vectors = embed(folder, **in_bf16(arguments))
        else:
            vectors = embed(quantized(folder, arguments.work / "minilm.sampan", arguments))
        cosines = (exact * vectors).sum(axis=1)
        rows.append([form, str(len(sentences)), f"{cosines.mean():.5f}", f"{cosines.min():.5f}"])
        passed &= bool(cosines.min() >= LEAST_COSINE)
    return report.table(["all-MiniLM-L6-v2", "Sentences", "Mean cosine with f32", "Least"], rows), passed


def main() -> int:
    arguments = parse()
    arguments.work.mkdir(parents=True, exist_ok=True)
    results = [{"ocr": ocr, "minilm": minilm}[name](arguments) for name in arguments.models]
    print("\n\n".join(table for table, _ in results))
    return 0 if all(passed for _, passed in results) else 1


if __name__ == "__main__":
    sys.exit(main())
