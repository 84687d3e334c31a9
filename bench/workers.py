"""Times sampan.ray on one and on two workers of a local cluster. See docs/reference/benchmarks.md."""

from __future__ import annotations

import argparse
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from harness import local_ray, report

PAGE = Path(__file__).parents[1] / "examples" / "page.png"


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("picture", type=Path, nargs="?", default=PAGE, help="default: examples/page.png")
    add("--pages", type=int, default=400, help="copies of it to read")
    add("--workers", type=int, nargs="+", default=[1, 2])
    add("--turns", type=int, default=3)
    add("--det", default="builtin")
    add("--rec", default="builtin")
    add("--dictionary")
    return parser.parse_args()


def main() -> None:
    import sampan.ray

    arguments = parse()
    models = {name: getattr(arguments, name) for name in ("det", "rec", "dictionary")}
    seconds: dict[int, list[float]] = {workers: [] for workers in arguments.workers}
    with tempfile.TemporaryDirectory() as folder, local_ray.cluster(max(seconds)):
        pages = [Path(folder, f"{index}.png") for index in range(arguments.pages)]
        for page in pages:
            shutil.copy(arguments.picture, page)

        def timed(inputs: list[Path], workers: int) -> float:
            start = time.perf_counter()
            summary = sampan.ray.ocr(inputs, tempfile.mkdtemp(dir=folder), workers=workers, **models)
            assert summary == (len(inputs), 0, []), summary
            return time.perf_counter() - start

        timed(pages[:1], 1)  # Ray Data starts helpers of its own on first use.
        for _ in range(arguments.turns):
            for workers, times in seconds.items():
                times.append(timed(pages, workers))
        ocr = sampan.OCR(**models, threads=1)
        start = time.perf_counter()
        for page in pages[:50]:
            ocr(page)
        alone = len(pages[:50]) / (time.perf_counter() - start)

    print(f"{len(pages)} pages, one thread a worker, from the call to the last file, actors' start included.")
    print(f"A plain loop with no Ray reads {alone:.1f} pages a second.\n")
    first, rows = statistics.median(next(iter(seconds.values()))), []
    for workers, times in seconds.items():
        median, spread = statistics.median(times), f"{min(times):.1f} to {max(times):.1f}"
        rows.append(
            [
                str(workers),
                f"{median:.1f}",
                spread,
                *map(report.figure, (len(pages) / median, first / median)),
            ]
        )
    print(report.table(["Workers", "Seconds (median)", "Range", "Pages a second", "Speed-up"], rows))


if __name__ == "__main__":
    main()
