"""Races the oneDNN plug-in with Paddle on oneDNN, or the OpenVINO plug-in with OpenVINO used directly."""

from __future__ import annotations

import statistics
import sys

import models
from harness import report, samples

# For each device, its peer in harness/engines.py, and the most time that it may take, over the peer's.
RIVALS = {"onednn": ("paddle", 1.0), "openvino": ("openvino", 1.1)}


def main() -> int:
    arguments = models.parse(__doc__, list(RIVALS))
    peer, allowed = RIVALS[arguments.device]
    arguments.engines = ["sampan", peer]
    names = [models.ENGINES[engine][0] for engine in arguments.engines]
    results = models.race_all(arguments)
    leads = {model: report.confirmed_lead(results[model], samples.agree) for model in results}
    shares = {model: 1 / lead for model, lead in leads.items() if lead}
    rows = [
        [
            model,
            *report.cells(results[model], names, "ms"),
            f"{shares[model]:.2f}" if model in shares else "unconfirmed",
        ]
        for model in results
    ]
    method = f"Sampan runs on its device {arguments.device}. {models.method(arguments)}"
    sections = [method, "Milliseconds for one call.", report.table(["Model", *names, "Share"], rows)]
    if shares:
        mean = statistics.geometric_mean(shares.values())
        sections.append(
            f"Sampan takes {mean:.2f} of the time in the geometric mean, and "
            f"{max(shares.values()):.2f} at most. The aim is {allowed:.2f} or less."
        )
    report.publish(
        arguments.output,
        sections,
        report.chart("Time for one call (shorter is better)", results, names, method),
    )
    return 0 if len(shares) == len(results) and max(shares.values()) <= allowed else 1


if __name__ == "__main__":
    sys.exit(main())
