"""Races Sampan's int8 with ONNX Runtime and OpenVINO, in their int8 and in f32.

See docs/reference/benchmarks.md.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sampan
from harness import contest, report, samples, work

PEERS = {"openvino": "OpenVINO", "onnxruntime": "ONNX Runtime"}
# The models that the peers also run in int8.
IN_INT8 = ("old_mobilenetv1", "lcnet_x1_0", "resnet50", "ernie3_medium")


def parse() -> argparse.Namespace:
    parser = contest.parser(__doc__, threads=1, seconds=0.3)
    add = parser.add_argument
    work.add_model_arguments(parser)
    add("--against", nargs="+", choices=["int8", "f32"], default=["int8", "f32"], help="default: both")
    add("--prepare", action="store_true", help="quantize the models, and race none")
    arguments = parser.parse_intermixed_args()
    arguments.models = work.chosen_models(arguments)
    if "f32" not in arguments.against:
        arguments.models = {name: files for name, files in arguments.models.items() if name in IN_INT8}
    if not arguments.models:
        parser.error(f"the peers run only these in int8: {', '.join(IN_INT8)}")
    return arguments


def calibration(folder: Path, feed: dict[str, Any]) -> list[Path]:
    """The race's input and its mirror images, as files. None for a model that takes no picture."""
    if all(x.ndim != 4 for x in feed.values()):
        return []
    folder.mkdir(parents=True, exist_ok=True)
    flips = {folder / f"{index}.npz": axes for index, axes in enumerate([(), (2,), (3,), (2, 3)])}
    for file, axes in flips.items():
        if not file.exists():
            np.savez(file, **{name: np.flip(x, axes) if x.ndim == 4 else x for name, x in feed.items()})
    return list(flips)


def entries(
    graph: Path, weights: Path, feed: dict[str, Any], arguments: argparse.Namespace
) -> dict[str, contest.Entry]:
    name, folder = graph.parent.name, arguments.work / "int8"
    files = calibration(folder / name, feed)
    flags: list[str | Path] = ["--int8", "--calibrate", folder / name] if files else ["--int8"]
    ours = work.converted(
        weights,
        folder / f"{name}.sampan",
        lambda output: [sys.executable, "-m", "sampan", "opt", graph, "-o", output, "--threads=1", *flags],
    )
    python, onnx = work.python(arguments.work, "peers"), work.as_onnx(arguments.work, graph, weights)
    forms = {"f32": {"graph": str(graph), "onnx": str(onnx)}} if "f32" in arguments.against else {}
    if "int8" in arguments.against and name in IN_INT8:
        script = work.script("quantize_onnx.py")
        theirs = work.converted(
            onnx, folder / f"{name}_peers.onnx", lambda output: [python, script, onnx, output, *files]
        )
        forms["int8"] = {"graph": str(theirs), "onnx": str(theirs)}
    common = {
        "threads": arguments.threads,
        "isa": None,
        "shapes": {k: list(x.shape) for k, x in feed.items()},
    }
    result = {
        report.OURS: contest.Entry(Path(sys.executable), "engines.sampan", common | {"graph": str(ours)})
    }
    for form, paths in forms.items():
        for engine, title in PEERS.items():
            result[f"{title} {form}"] = contest.Entry(python, f"engines.{engine}", common | paths)
    return result


def section(form: str, results: dict[str, dict[str, contest.Result]]) -> list[str]:
    """Sampan's int8 beside the peers in `form`."""
    names = [report.OURS, *(f"{title} {form}" for title in PEERS.values())]
    leads = {
        model: report.lead({name: result for name, result in entrants.items() if name in names})
        for model, entrants in results.items()
        if form == "f32" or model in IN_INT8
    }
    rows = [
        [model, *report.cells(results[model], names, "ms"), f"{lead:.2f}" if lead else "none"]
        for model, lead in leads.items()
    ]
    found = [lead for lead in leads.values() if lead]
    if not found:
        return []
    return [
        report.table(["Model", f"{report.OURS} int8", *names[1:], "Lead"], rows),
        f"The lead over their {form} is {report.summary(found)}.",
    ]


def main() -> int:
    arguments = parse()
    results = {}
    for model, (graph, weights) in arguments.models.items():
        print(f"{'preparing' if arguments.prepare else 'racing'} {model}", file=sys.stderr)
        feed = samples.feed(graph, samples.SIZES.get(model))
        entered = entries(graph, weights, feed, arguments)
        if not arguments.prepare:
            results[model] = contest.hold(
                entered, feed, arguments.threads, arguments.turns, arguments.seconds
            )
    if arguments.prepare:
        return 0
    peers = ", ".join(f"{title} {work.version(engine)}" for engine, title in PEERS.items())
    method = (
        f"{report.machine(arguments.threads)}; batch 1, NumPy to NumPy. Sampan {sampan.__version__} with "
        f"the defaults of sampan opt --int8; {peers}, whose int8 comes from ONNX Runtime's quantizer, per "
        f"channel. A transformer's activations are quantized at run time. "
        f"{report.turns(arguments.turns)} of "
        "each one's median call, in ms. The lead is the faster peer's time over Sampan's."
    )
    sections = [method, *(part for form in arguments.against for part in section(form, results))]
    names = [report.OURS, *(f"{title} {form}" for form in arguments.against for title in PEERS.values())]
    shown = [name for name in names if any(name in entrants for entrants in results.values())]
    report.publish(arguments.output, sections, report.chart("Time for one call", results, shown, method))
    return 0 if all(report.OURS in entrants for entrants in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
