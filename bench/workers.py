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
    starts: dict[int, list[float]] = {workers: [] for workers in arguments.workers}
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
                starts[workers].append(timed(pages[:workers], workers))
                times.append(timed(pages, workers))
        ocr = sampan.OCR(**models, threads=1)
        ocr(pages[0])
        start = time.perf_counter()
        for page in pages[:50]:
            ocr(page)
        alone = len(pages[:50]) / (time.perf_counter() - start)

    print(f"{len(pages)} pages, one thread a worker. The start-up is the time of a job with a page for each")
    print("worker, and the steady rate is that of the other pages in the rest of the time. Both are medians.")
    print(f"A plain loop with no Ray reads {alone:.1f} pages a second.\n")
    rows, first = [], None
    for workers, times in seconds.items():
        whole, start_up = statistics.median(times), statistics.median(starts[workers])
        rates = (len(pages) - workers) / (whole - start_up), len(pages) / whole
        first = first or rates
        figures = start_up, rates[0], rates[0] / first[0], rates[1], rates[1] / first[1]
        rows.append([str(workers), f"{min(times):.1f} to {max(times):.1f}", *map(report.figure, figures)])
    rate_headings = ["Pages a second, steady", "Speed-up", "With the start-up", "Speed-up"]
    print(report.table(["Workers", "Seconds", "Start-up", *rate_headings], rows))


if __name__ == "__main__":
    main()
