"""Markdown tables and an SVG chart of results."""

from __future__ import annotations

import os
import platform
import re
import statistics
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from .contest import Result

OURS = "Sampan"
Results = Mapping[str, Mapping[str, Result]]

_COLOURS = ("#d9480f", "#4c6ef5", "#15aabf", "#82a33a", "#868e96")


def machine(threads: int) -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = next(iter(re.findall(r"model name\s*:\s*(.*)", info)), platform.machine())
    return f"{name}, {threads} thread{'s' * (threads > 1)}"


def lead(results: Mapping[str, Result]) -> float | None:
    """The fastest peer's time over Sampan's."""
    peers = [result.ms for name, result in results.items() if name != OURS]
    return min(peers) / results[OURS].ms if peers and OURS in results else None


def confirmed_lead(results: Mapping[str, Result], agree: Callable[[Any, Any], bool]) -> float | None:
    """The same, but only if some peer's answer agrees with Sampan's."""
    peers = [result.answer for name, result in results.items() if name != OURS]
    is_confirmed = OURS in results and any(agree(results[OURS].answer, peer) for peer in peers)
    return lead(results) if is_confirmed else None


def summary(leads: Sequence[float]) -> str:
    mean = statistics.geometric_mean(leads)
    return f"{mean:.2f} in the geometric mean of {len(leads)} models, and {min(leads):.2f} at least"


def turns(count: int) -> str:
    """The part of the method that all races share."""
    return (
        f"Each has its own process on the same cores, and they take turns ({count} each). "
        "A time is the median over turns"
    )


def figure(value: float) -> str:
    """Three digits or more."""
    return f"{value:.{(value < 100) + (value < 10)}f}"


def cells(results: Mapping[str, Result], names: Iterable[str], measure: str) -> list[str]:
    return [figure(getattr(results[name], measure)) if name in results else "fails" for name in names]


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(texts: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"([|<\[*`\\])", r"\\\1", text) for text in texts) + " |"

    return "\n".join([line(header), "|---|" + "--:|" * (len(header) - 1), *map(line, rows)])


def cost_tables(heading: str, results: Results, names: Sequence[str]) -> list[str]:
    """The sections on cold start and on memory."""
    titles = {
        "cold_ms": "Import, load and first result, in ms (one sample; conversion is not counted):",
        "peak_mb": "Peak memory of the process, Python and NumPy included, in MB:",
    }
    return [
        f"{title}\n\n"
        + table([heading, *names], ([row, *cells(r, names, measure)] for row, r in results.items()))
        for measure, title in titles.items()
    ]


def chart(title: str, results: Results, names: Sequence[str], caption: str) -> str:
    """A group of bars for each row of results, scaled to the slowest in the group."""
    width, left, longest, pitch = 760, 210, 440, 12
    colours = dict(zip(names, _COLOURS, strict=False))
    shapes = []

    def label(x: float, y: float, text: str, style: str = "") -> None:
        shapes.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>')

    def bar(x: float, y: float, length: float, name: str) -> None:
        shapes.append(
            f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="10" fill="{colours[name]}"/>'
        )

    label(16, 28, title, 'font-size="16" font-weight="bold"')
    x, y = 16, 70
    for name in names:
        bar(x, 42, 10, name)
        label(x + 15, 51, name)
        x += 36 + 7 * len(name)
    for row, times in results.items():
        label(left - 10, y + pitch * len(names) / 2 + 3, row, 'text-anchor="end"')
        for name in names:
            length = longest * times[name].ms / max(r.ms for r in times.values()) if name in times else 0
            bar(left, y, length, name)
            text = f"{figure(times[name].ms)} ms" if name in times else f"{name} fails"
            label(left + length + 5, y + 9, text, 'font-size="10"' + ' font-weight="bold"' * (name == OURS))
            y += pitch
        y += 10
    for line in textwrap.wrap(caption, 135):
        y += 14
        label(16, y, line, 'font-size="10" fill="#666"')
    frame = f'width="{width}" height="{y + 16}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {frame} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, f'<rect {frame} fill="white"/>', *shapes, "</svg>\n"])


def publish(stem: Path | None, sections: Sequence[str], svg: str) -> None:
    """Prints the Markdown. With a `stem`, also writes STEM.md and STEM.svg, each whole or not at all."""
    markdown = "\n\n".join(sections) + "\n"
    print(markdown)
    if stem is None:
        return
    stem.parent.mkdir(parents=True, exist_ok=True)
    for suffix, contents in ((".md", markdown), (".svg", svg)):
        partial = stem.with_name(f".{stem.name}.{os.getpid()}")
        partial.write_text(contents, encoding="utf-8")
        partial.replace(stem.with_name(stem.name + suffix))
