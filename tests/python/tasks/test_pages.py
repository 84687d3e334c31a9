"""OCR's page correction and tables."""

import csv
import dataclasses
import io
import json
import subprocess
import sys

import numpy as np
import pytest
import sampan
from canned import canned, classifier_settings, detector
from PIL import Image, ImageDraw, ImageFont

TOKENS = [
    "<thead>",
    "</thead>",
    "<tbody>",
    "<tr>",
    "</tr>",
    "<td>",
    "<td",
    ">",
    "</td>",
    ' colspan="2"',
    ' rowspan="2"',
]
CLASSES = ["start", *(token for token in TOKENS if token != "<td>"), "<td></td>", "end"]


def builtin_ocr(**models):
    return sampan.OCR(det="builtin", rec="builtin", threads=1, **models)


@pytest.fixture(scope="module")
def strip(pytestconfig):
    """The example page's first three lines, and what is read in them."""
    page = np.array(Image.open(pytestconfig.rootpath / "examples/page.png").convert("RGB"))
    lines = builtin_ocr()(page)
    pixels = page[: (lines[2].box[3][1] + lines[3].box[0][1]) // 2]
    return pixels, builtin_ocr()(pixels)


def table_model(folder, steps, name="SLANet"):
    """A step is a token, or one with its box in shares."""
    pairs = [step if isinstance(step, tuple) else (step, (0, 0, 0, 0)) for step in steps]
    scores = np.eye(len(CLASSES), dtype=np.float32)[[CLASSES.index(token) for token, _ in pairs]]
    corners = [
        [left, top, right, top, right, bottom, left, bottom] for _, (left, top, right, bottom) in pairs
    ]
    sizes = [{"ResizeTableImage": {"max_len": 32}}, {"PaddingTableImage": {"size": [32, 32]}}]
    settings = {
        "Global": {"model_name": name},
        "PreProcess": {"transform_ops": sizes},
        "PostProcess": {"name": "TableLabelDecode", "character_dict": TOKENS},
    }
    return canned(folder, [[corners], scores[None]], settings)


def three_lines(folder, strip):
    """A heading over two columns, a cell two rows high, and an empty one."""
    pixels, lines = strip
    first, second, third = (
        np.array([*line.box[0], *line.box[2]]) / (pixels.shape[1::-1] * 2) for line in lines
    )
    steps = [
        *("<thead>", "<tr>", ("<td", first), ' colspan="2"', ">", "</td>", "</tr>", "</thead>", "<tbody>"),
        *("<tr>", ("<td", second), ' rowspan="2"', ">", "</td>", "<td></td>", "</tr>"),
        *("<tr>", ("<td></td>", third), "</tr>", "end", "<tr>", "<td></td>"),
    ]
    return table_model(folder, steps)


@pytest.mark.parametrize("quarters", range(4))
def test_a_page_is_turned_upright(strip, tmp_path, quarters):
    pixels, lines = strip
    settings = classifier_settings(["0", "90", "180", "270"]) if quarters % 2 else None
    model = canned(tmp_path, [[np.eye(4)[quarters]]], settings)
    page = builtin_ocr(orientation=model).page(np.rot90(pixels, -quarters))
    assert page.rotation == 90 * quarters
    # As PaddleOCR's turn does, it moves the page by a pixel.
    x, y = [(0, 0), (0, 1), (1, 1), (1, 0)][quarters]
    np.testing.assert_array_equal(
        page.pixels, np.pad(pixels, [(y, 0), (x, 0), (0, 0)])[: -y or None, : -x or None]
    )
    assert [line.text for line in page.lines if line.text] == [line.text for line in lines]


def test_unwarping_keeps_the_colours(strip, tmp_path):
    tinted = (strip[0] * [1, 0.9, 0.8]).astype(np.uint8)
    page = builtin_ocr(unwarp=canned(tmp_path, [])).page(tinted)
    want = (tinted.astype(np.float32) * np.float32(1 / 255) * 255).astype(np.uint8)
    assert page.pixels is not tinted and len(page.lines) == 3
    np.testing.assert_array_equal(page.pixels, want)


def test_cells_get_their_places_and_their_text(strip, tmp_path):
    (table,) = builtin_ocr(table=three_lines(tmp_path, strip)).page(strip[0]).tables
    a, b, c = (line.text for line in strip[1])
    want = [(a, 0, 0, 1, 2, True), (b, 1, 0, 2, 1, False), ("", 1, 1, 1, 1, False), (c, 2, 1, 1, 1, False)]
    assert (table.rows, table.columns, [dataclasses.astuple(cell)[:6] for cell in table.cells]) == (
        3,
        2,
        want,
    )
    assert list(csv.reader(io.StringIO(table.csv))) == [[a, ""], [b, ""], ["", c]]
    assert f'<tr><th colspan="2">{a}</th></tr>' in table.html


def test_a_layout_model_says_where_tables_are(strip, tmp_path):
    pixels, lines = strip
    top, width = lines[1].box[0][1], pixels.shape[1]
    parts = [[0, 0.9, 0, 0, width, top], [1, 0.9, 0, top, width, len(pixels)]]
    layout = detector(tmp_path / "layout", parts, ["text", "table"])
    model = table_model(tmp_path / "table", ["<tr>", ("<td></td>", (0, 0, 0.5, 1 / 64))], "SLANet_plus")
    (table,) = builtin_ocr(table=model, layout=layout).page(pixels).tables
    assert table.cells[0].text == f"{lines[1].text} {lines[2].text}"
    # This model's boxes are shares of the padded square.
    assert table.cells[0].box == pytest.approx((0, top, width // 2, top + width // 64), abs=1)


def written(size, words):
    """A white picture with each word at its place."""
    picture = Image.new("RGB", size, "white")
    for place, word in words.items():
        ImageDraw.Draw(picture).text(place, word, "black", ImageFont.load_default(22))
    return picture


def test_slanexts_boxes_are_not_believed(tmp_path):
    words = {(20, 18): "Harbour", (160, 18): "master", (160, 82): "station"}
    model = table_model(tmp_path, ["<tr>", "<td></td>", "<td></td>"] * 2 + ["end"], "SLANeXt_wireless")
    (table,) = builtin_ocr(table=model).page(written((280, 128), words)).tables
    assert table.csv == "Harbour,master\r\n,station\r\n"


def test_a_line_is_cut_where_it_crosses_a_rule(tmp_path):
    rule = 20 + round(ImageFont.load_default(22).getlength("Harbour")) + 4
    picture = written((240, 64), {(20, 18): "Harbour", (rule + 4, 18): "master"})
    ImageDraw.Draw(picture).line((rule, 0, rule, 64), "silver")
    cells = [("<td></td>", (0, 0, rule / 240, 1)), ("<td></td>", (rule / 240, 0, 1, 1))]
    page = builtin_ocr(table=table_model(tmp_path, ["<tr>", *cells, "end"])).page(picture)
    assert len(page.lines) == 1
    assert [cell.text for cell in page.tables[0].cells] == ["Harbour", "master"]


@pytest.mark.parametrize(
    ("rows", "end", "parts"), [(32, ["end"], 1), (33, ["end"], 2), (8, [], 2), (7, [], 1)]
)
def test_a_long_or_unfinished_table_is_read_in_parts(tmp_path, rows, end, parts):
    """The model gives the same rows for each part, and the first of them takes the part's text."""
    steps = ["<thead>", "<tr>", ("<td></td>", (0, 0, 1, 1)), *["<tr>", "<td></td>"] * (rows - 1), *end]
    picture = written((160, 128), {(20, 18): "Harbour", (20, 82): "master"})
    (table,) = builtin_ocr(table=table_model(tmp_path, steps)).page(picture).tables
    assert (table.rows, table.box) == (rows * parts, (0, 0, 160, 128))
    want = [("Harbour master", 0, True)] if parts == 1 else [("Harbour", 0, True), ("master", rows, False)]
    assert [(cell.text, cell.row, cell.is_header) for cell in table.cells if cell.text] == want


def test_the_command_writes_tables(strip, tmp_path):
    Image.fromarray(strip[0]).save(tmp_path / "p.png")
    command = [sys.executable, "-m", "sampan", "ocr", tmp_path / "p.png", "--det=builtin", "--rec=builtin"]
    command += ["--table", three_lines(tmp_path / "table", strip)]
    (table,) = json.loads(subprocess.check_output([*command, "--json", "--tables", tmp_path]))["tables"]
    assert (tmp_path / "p_table1.csv").read_bytes() == table["csv"].encode("utf-8-sig")
    assert (tmp_path / "p_table1.html").read_text().endswith(table["html"])
    assert subprocess.check_output(command, text=True).splitlines() == table["csv"].splitlines()


def test_the_wrong_model_is_named(tmp_path):
    classifier = canned(tmp_path / "two", [[[0, 1]]], classifier_settings(["0", "180"]))
    table = table_model(tmp_path / "table", ["end"])
    for models, message in [
        ({"orientation": classifier}, "not a classifier of page orientation"),
        ({"orientation": canned(tmp_path / "bare", [[[0, 1]]])}, "not a classifier of page orientation"),
        ({"unwarp": classifier}, "not an unwarping model"),
        ({"table": classifier}, "not a model of table structure"),
        ({"table": table, "layout": detector(tmp_path / "layout", [[0] * 6])}, 'no label "table"'),
        ({"layout": classifier}, "without a table model"),
    ]:
        with pytest.raises(sampan.Error, match=message):
            builtin_ocr(**models)
