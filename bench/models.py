"""Races Sampan with ONNX Runtime, OpenVINO, MNN and Paddle on a folder of models.

See docs/reference/benchmarks.md.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import sampan
from harness import contest, report, samples, work

# Each function in harness/engines.py: its title, and the package that it comes from.
ENGINES = {
    "sampan": (report.OURS, ""),
    "openvino": ("OpenVINO", "openvino"),
    "onnxruntime": ("ONNX Runtime", "onnxruntime"),
    "mnn": ("MNN", "MNN"),
    "paddle": ("Paddle", "paddlepaddle"),
}


def parse(description: str, devices: list[str] | None = None) -> argparse.Namespace:
    """With `devices`, one of them has to be chosen."""
    parser = contest.parser(description, threads=1, seconds=0.3)
    add = parser.add_argument
    work.add_model_arguments(parser)
    if devices:
        add("--device", choices=devices, required=True)
        parser.set_defaults(peers=None, avx2=False)
    else:
        parser.set_defaults(device="cpu")
        add("--peers", nargs="+", choices=list(ENGINES)[1:], help="default: all that can take part")
        add("--avx2", action="store_true", help="hold to AVX2; of the peers, only OpenVINO can be")
    add("--widths", action="store_true", help="a new width, from 120 to 700, on every call")
    add("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="of the pictures that go in")
    arguments = parser.parse_intermixed_args()
    if arguments.avx2 and arguments.peers not in (None, ["openvino"]):
        parser.error("of the peers, only OpenVINO can be held to AVX2")
    arguments.engines = [
        "sampan",
        *(arguments.peers or (["openvino"] if arguments.avx2 else list(ENGINES)[1:])),
    ]
    arguments.models = work.chosen_models(arguments)
    return arguments


def race(graph: Path, weights: Path, arguments: argparse.Namespace) -> dict[str, contest.Result]:
    feed = samples.feed(graph, arguments.size or samples.SIZES.get(graph.parent.name))
    native = {"sampan", "paddle", "openvino"} if graph.suffix == ".pdmodel" else {"sampan", "paddle"}
    onnx = Path() if native.issuperset(arguments.engines) else work.as_onnx(arguments.work, graph, weights)
    settings = {
        "graph": str(graph),
        "weights": str(weights),
        "onnx": str(onnx),
        "mnn": str(work.as_mnn(arguments.work, onnx)) if "mnn" in arguments.engines else None,
        "names": list(feed),
        "shapes": None if arguments.widths else {name: list(x.shape) for name, x in feed.items()},
        "threads": arguments.threads,
        "device": arguments.device,
        "isa": "avx2" if arguments.avx2 else None,
    }
    entries = {
        ENGINES[engine][0]: contest.Entry(
            Path(sys.executable) if engine == "sampan" else work.python(arguments.work, "peers"),
            f"engines.{engine}",
            settings,
            {"ONEDNN_MAX_CPU_ISA": "AVX2"} if arguments.avx2 else {},
        )
        for engine in arguments.engines
    }
    return contest.hold(
        entries, feed, arguments.threads, arguments.turns, arguments.seconds, arguments.widths
    )


def race_all(arguments: argparse.Namespace) -> report.Results:
    results = {}
    for model, (graph, weights) in arguments.models.items():
        print(f"racing {model}", file=sys.stderr)
        results[model] = race(graph, weights, arguments)
    return results


def method(arguments: argparse.Namespace) -> str:
    peers = ", ".join(f"{ENGINES[e][0]} {work.version(ENGINES[e][1])}" for e in arguments.engines[1:])
    call = "mean call, with a new width from 120 to 700 on each" if arguments.widths else "median call"
    return (
        f"{report.machine(arguments.threads)}{', held to AVX2' * arguments.avx2}; f32, batch 1, from NumPy "
        f"to NumPy. Sampan {sampan.__version__}, {peers}. {report.turns(arguments.turns)} of each one's "
        f"{call}. Sampan's answers are checked against the peers'."
    )


def main() -> int:
    arguments = parse(__doc__)
    results = race_all(arguments)
    leads = {model: report.confirmed_lead(results[model], samples.agree) for model in results}
    names = [ENGINES[engine][0] for engine in arguments.engines]
    rows = [
        [model, *report.cells(results[model], names, "ms"), f"{lead:.2f}" if lead else "unconfirmed"]
        for model, lead in leads.items()
    ]
    confirmed = [lead for lead in leads.values() if lead]
    summary = "Sampan failed, or no peer gave the same answer, where a lead is unconfirmed."
    if len(confirmed) == len(leads):
        summary = f"The lead is {report.summary(confirmed)}."
    sections = [
        method(arguments),
        "Milliseconds for one call. The lead is the fastest peer's time over Sampan's.",
        report.table(["Model", *names, "Lead"], rows),
        summary,
        *report.cost_tables("Model", results, names),
    ]
    svg = report.chart("Time for one call (shorter is better)", results, names, method(arguments))
    report.publish(arguments.output, sections, svg)
    return 0 if len(confirmed) == len(leads) else 1


if __name__ == "__main__":
    sys.exit(main())
