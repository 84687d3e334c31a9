"""What `sampan ocr` does once its flags are parsed."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from .. import _native
from .._errors import Misuse
from .._vision import _ocr
from ._batch import Batch, Page

_HTML_HEAD = """<!doctype html>
<meta charset="utf-8">
<title>Table</title>
<style>table { border-collapse: collapse } td, th { border: 1px solid #999; padding: 0.2em 0.5em }</style>
"""


def run(
    batch: Batch,
    as_json: bool,
    draw: str | None,
    pdf: str | None,
    tables: str | None,
    options: _native.Options,
    **models: str | None,
) -> int:
    needs_table = {
        "tables": tables,
        "layout": models["layout"],
        "table-dictionary": models["table_dictionary"],
    }
    for flag, value in needs_table.items():
        if value is not None and models["table"] is None:
            raise Misuse(f"--{flag} needs a model of table structure: name one with --table")
    searchable = None
    if pdf is not None:
        from ._searchable import SearchablePdfs

        searchable = SearchablePdfs(batch, pdf)
    ocr = _ocr.load(options, **models)

    def read(page: Page) -> None:
        found = _ocr.read_page(ocr, page.pixels)
        if as_json:
            batch.print_json(page._replace(pixels=found.pixels), _record(found, models))
        elif models["table"] is not None and tables is None:
            batch.print_lines(page, _with_tables(found))
        else:
            batch.print_lines(page, [line.text for line in found.lines if line.text])
        if not any(line.text for line in found.lines):
            batch.advise(page, "no text was found")
        elif sum(len(line.text) * (line.score - _ocr.SURE_SCORE) for line in found.lines) < 0:
            batch.advise(
                page, "the text is doubtful; see --orientation if it is turned, --rec for other scripts"
            )
        if tables is not None:
            for number, table in enumerate(found.tables, 1):
                batch.write(tables, page, f"_table{number}", ".html", (_HTML_HEAD + table.html).encode())
                # Without the byte order mark, Excel does not take it for UTF-8.
                batch.write(tables, page, f"_table{number}", ".csv", table.csv.encode("utf-8-sig"))
        if draw is not None:
            from .._vision import _drawing

            batch.write(draw, page, "_ocr", ".png", _drawing.png(_drawing.draw(found.pixels, found)))
        if searchable is not None:
            searchable.add(page, found, is_redrawn=models["unwarp"] is not None)

    if searchable is None:
        return batch.process(read)
    status = batch.process(read, searchable.end_file)
    searchable.end()
    return status


def _record(found: _ocr.Page, models: dict[str, str | None]) -> dict[str, Any]:
    """What `--json` says of a page."""
    record: dict[str, Any] = {"lines": _ocr.records(found.lines)}
    if models["orientation"] is not None:
        record["rotation"] = found.rotation
    if models["table"] is not None:
        record["tables"] = [asdict(table) for table in found.tables]
    return record


def _with_tables(found: _ocr.Page) -> list[str]:
    """The page's text, with each table as CSV in place of the lines whose centres it holds."""
    printed, waiting = [], dict(enumerate(found.tables))
    for line in found.lines:
        x, y = (sum(corner[axis] for corner in line.box) / 4 for axis in (0, 1))
        homes = [
            index
            for index, (left, top, right, bottom) in enumerate(table.box for table in found.tables)
            if left <= x <= right and top <= y <= bottom
        ]
        if line.text and not homes:
            printed.append(line.text)
        for index in homes:
            if index in waiting:
                printed += waiting.pop(index).csv.removesuffix("\r\n").split("\r\n")
    return printed
