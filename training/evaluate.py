"""Measures the character error rate of a pair, end to end, on fonts and prose that it was not trained on.

python -m training.evaluate
"""

import argparse
import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sampan
from PIL import Image

from .fonts import load_families
from .pages import KINDS, SIZES, render_page
from .text import Corpus

Reader = Callable[[Image.Image], list[str]]


@dataclass(frozen=True)
class Score:
    family: str
    size: int
    kind: str
    truth: str
    read: str


def edit_distance(a: str, b: str) -> int:
    """The least number of characters to insert, delete or replace to turn a into b."""
    codes, steps = np.array([ord(char) for char in b]), np.arange(len(b) + 1)
    row = steps
    for i, char in enumerate(a, start=1):
        row = np.concatenate(([i], np.minimum(row[1:] + 1, row[:-1] + (codes != ord(char)))))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def read_pages(reader: Reader, share: Path, seed: int) -> Iterator[Score]:
    """Reads one page for each held-out family, size and kind. A page's lines are joined by single spaces."""
    rng, corpus = random.Random(seed), Corpus(share, "test")
    for family, size, kind in itertools.product(load_families(share, "test"), SIZES, KINDS):
        page = render_page(rng, corpus, rng.choice(family.faces), size, kind)
        yield Score(
            family.name, size, kind, " ".join(page.lines), " ".join(" ".join(reader(page.image)).split())
        )


def report(scores: list[Score]) -> str:
    """A Markdown table of error rates: by kind of page, then of clean pages in all, by size and family."""
    pages, characters, errors = Counter[str](), Counter[str](), Counter[str]()
    for score in scores:
        groups = [score.kind]
        if score.kind != "scan":
            groups += ["all clean", f"{score.size} px", score.family]
        wrong = edit_distance(score.truth, score.read)
        for group in groups:
            pages[group] += 1
            characters[group] += len(score.truth)
            errors[group] += wrong
    order = [*KINDS, "all clean", *(f"{size} px" for size in SIZES), *dict.fromkeys(s.family for s in scores)]
    rows = [
        f"| {g} | {pages[g]} | {characters[g]} | {errors[g] / characters[g]:.2%} |" for g in order if pages[g]
    ]
    return "\n".join(["| Group | Pages | Characters | Wrong |", "|---|--:|--:|--:|", *rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--det", default="builtin", help="the detector's folder")
    parser.add_argument("--rec", default="builtin", help="the recognizer's folder")
    parser.add_argument(
        "--share", type=Path, default=Path("/usr/share"), help="where fonts and texts are installed"
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    ocr = sampan.OCR(det=arguments.det, rec=arguments.rec)
    scores = read_pages(lambda image: [line.text for line in ocr(image)], arguments.share, arguments.seed)
    print(report(list(scores)))


if __name__ == "__main__":
    main()
