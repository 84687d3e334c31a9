"""Folders, patterns, PDFs and TIFFs in, and searchable PDFs out."""

import dataclasses
import io
import json
import os
import re
import shutil
import struct
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
import sampan
from PIL import Image
from sampan._commands import _batch, _searchable
from sampan._documents import _counting, _finding, _pdf_page, _user_unit
from sampan._vision import _ocr


def save_all(pictures, path, **options):
    if path.suffix == ".pdf":
        options |= {"resolution": 144, "quality": 95}
    first, *rest = (picture.copy() for picture in pictures)  # Pillow leaves options on what it saves.
    first.save(path, save_all=True, append_images=rest, **options)
    return path


def read(ended):
    """The name, page and text of each record that was printed."""
    records = map(json.loads, ended.stdout.splitlines())
    return [(r["image"], r["page"], " ".join(line["text"] for line in r["lines"])) for r in records]


def texts_of(pdf):
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(pdf)]


def test_a_folder_is_read_in_order_and_past_bad_files(sampan_ocr, strips, tmp_path):
    pictures, texts = strips
    scans = tmp_path / "scans [1]"
    (scans / "more").mkdir(parents=True)
    pictures[0].save(scans / "p2.JPG", "PNG")
    pictures[1].save(scans / "p10", "WEBP", lossless=True)
    save_all(pictures[:2], scans / "more" / "a.pdf")
    save_all(pictures[1:], scans / "more" / "b.tif", compression="tiff_lzw")
    (scans / "p3.png").write_bytes((scans / "p2.JPG").read_bytes()[:500])
    (scans / "p4.pdf").write_bytes((scans / "more" / "a.pdf").read_bytes()[:500])
    for ignored in ("notes.txt", "._p2.JPG"):
        (scans / ignored).write_text("not a picture")
    os.mkfifo(scans / "pipe.png")
    (scans / "more" / "loop").symlink_to(scans)
    ended = sampan_ocr(".", "p2.JPG", "--json", "--threads", "1", cwd=scans)
    assert read(ended) == [
        ("./p2.JPG", 1, texts[0]),
        ("./p10", 1, texts[1]),
        ("./more/a.pdf", 1, texts[0]),
        ("./more/a.pdf", 2, texts[1]),
        ("./more/b.tif", 1, texts[1]),
        ("./more/b.tif", 2, texts[2]),
    ]
    first, second = ended.stderr.splitlines()
    assert ended.returncode == 1
    assert "p3.png" in first and "p4.pdf" in second and "truncated" in first and "truncated" in second


def test_patterns_headings_and_progress(sampan_ocr, strips, tmp_path):
    pictures, texts = strips
    (tmp_path / "a" / "empty").mkdir(parents=True)
    save_all(pictures[:2], tmp_path / "a" / "x.tif")
    ended = sampan_ocr("**/*.tif", "*.png", "a/empty", "--progress", "--draw", "out", cwd=tmp_path)
    assert ended.stdout.splitlines() == [
        "==> a/x.tif, page 1 <==",
        texts[0],
        "==> a/x.tif, page 2 <==",
        texts[1],
    ]
    assert ended.returncode == 1
    for said in ["*.png: no picture or PDF matches", "a/empty: the folder holds no pictures", "2/2"]:
        assert said in ended.stderr
    assert sorted(os.listdir(tmp_path / "out")) == ["x_p1_ocr.png", "x_p2_ocr.png"]


def found(*names, skipped=()):
    return [tuple(file) for file in _finding.find(names, pytest.fail, skipped)]


@pytest.fixture
def touch(tmp_path, monkeypatch):
    """Makes empty files in a working folder of the test's own."""
    monkeypatch.chdir(tmp_path)

    def make(*paths):
        for path in map(Path, paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return make


def test_a_pattern_may_start_in_a_folder_with_brackets(touch):
    touch("scans [1]/a.png", "scans 1/b.png")
    assert found("scans [1]/*.png") == [("scans [1]/a.png", "a.png")]


def test_a_pattern_passes_over_outputs_and_loops(touch):
    touch("a.png", "out/a_ocr.png")
    os.symlink(".", "loop")
    assert found("**/*.png", skipped=["out"]) == [("a.png", "a.png")]
    assert found("out/*.png", skipped=["out"]) == [("out/a_ocr.png", "a_ocr.png")]


def test_files_of_one_name_are_told_apart_by_their_folders(touch):
    touch("2023/a.png", "2024/a.png", "2024/b.png", "2023/may/c.png", "2024/may/c.png")
    names = [name for _, name in found("2023", "2024")]
    assert names == ["2023_a.png", "may/2023_c.png", "2024_a.png", "b.png", "may/2024_c.png"]
    assert [name for _, name in found("*/may/c.png")] == ["2023_may_c.png", "2024_may_c.png"]


def tiff(frames):
    """From pairs of a picture and its tags."""
    from PIL.TiffImagePlugin import AppendingTiffWriter

    file = io.BytesIO()
    with AppendingTiffWriter(file) as writer:
        for picture, tags in frames:
            picture.save(writer, "TIFF", tiffinfo=tags)
            writer.newFrame()
    return file.getvalue()


def test_each_page_of_a_tiff_has_its_own_mode_and_turn(strips):
    grey = strips[0][0].convert("L")
    turned, thumbnail = {0x0112: 6}, {254: 1}
    frames = [(grey.rotate(90, expand=True), turned), (grey.reduce(4), thumbnail), (grey.convert("CMYK"), {})]
    frames += [(grey.convert("P"), {}), (Image.fromarray(np.array(grey) * np.uint16(257)), {})]
    pages = list(sampan.pages(tiff(frames)))
    assert len(pages) == 4
    assert all(np.array_equal(page, grey.convert("RGB")) for page in pages)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "group4"])
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_tiff_gives_its_whole_pages_and_then_an_error(strips, tmp_path, compression, share):
    picture = strips[0][0].convert("1")
    contents = save_all([picture] * 3, tmp_path / "x.tif", compression=compression).read_bytes()
    pages = sampan.pages(contents[: int(share * len(contents))])
    for _ in range(int(3 * share)):
        assert np.array_equal(next(pages), picture.convert("RGB"))
    with pytest.raises(sampan.InputError, match=rf"page {int(3 * share) + 1}: .*truncated"):
        next(pages)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_cut_of_a_tiff_loses_or_repeats_a_page_in_silence(tmp_path):
    pictures = [Image.fromarray(np.eye(8, k=shift, dtype=bool)) for shift in range(3)]
    contents = save_all(pictures, tmp_path / "x.tif", compression="group4", dpi=(200, 200)).read_bytes()
    for size in range(len(contents)):
        with suppress(sampan.InputError):
            for page, picture in zip(sampan.pages(contents[:size]), pictures, strict=True):
                assert np.array_equal(page, picture.convert("RGB"))


@pytest.mark.parametrize("dpi", [(200, 200), (204, 98)])
@pytest.mark.parametrize("mode", ["1", "P", "RGB", "CMYK", "I;16", "F"])
def test_a_page_with_a_damaged_header_does_not_pass_for_the_one_before(tmp_path, mode, dpi):
    pictures = [Image.new(mode, (8, 8))] * 3
    contents = save_all(pictures, tmp_path / "x.tif", compression="tiff_lzw", dpi=dpi).read_bytes()
    rows_per_strip = struct.pack("<HHI", 278, 3, 1)
    pages = sampan.pages((rows_per_strip + b"\0").join(contents.rsplit(rows_per_strip + b"\x08", 1)))
    assert np.array_equal(next(pages), next(pages))
    with pytest.raises(sampan.InputError, match=r"page 3: .*damaged"):
        next(pages)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_bad_tag_does_not_matter_to_a_lone_page(tmp_path):
    contents = save_all([Image.new("L", (8, 8))], tmp_path / "x.tif", tiffinfo={65000: "x" * 9}).read_bytes()
    place = contents.index(struct.pack("<HHI", 65000, 2, 10)) + 8
    assert len(list(sampan.pages(contents[:place] + b"\xff\xff" + contents[place + 2 :]))) == 1


def test_a_crash_while_pages_are_counted_costs_one_file(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, of: event == 'open' and 'fatal.tif' in str(of[0]) and os._exit(9))"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    names = {"a.pdf": 2, "fatal.tif": 1, "页\udcff.tif": 3}
    paths = [str(save_all([Image.new("L", (8, 8))] * n, tmp_path / name)) for name, n in names.items()]
    assert list(_counting.count_apart([*paths, "absent.png"])) == [
        2,
        f"{paths[1]}: opening it ended in a crash, or took all the memory",
        3,
        "absent.png: No such file or directory",
    ]


def test_only_a_pdf_of_our_own_is_replaced(sampan_ocr, strips, tmp_path):
    pictures, texts = strips
    first, second = (save_all([pictures[n]], tmp_path / f"{n}.pdf") for n in range(2))
    contents = first.read_bytes()
    ended = sampan_ocr("--pdf", first, second)  # What the shell makes of `--pdf *.pdf`.
    assert ended.returncode == 1 and "would replace" in ended.stderr and first.read_bytes() == contents
    for file, text in zip((first, second), texts, strict=False):
        assert sampan_ocr(file, "--pdf", tmp_path / "out.pdf").returncode == 0
        assert texts_of(tmp_path / "out.pdf") == [text]


def test_a_merged_pdf_may_lie_among_its_inputs(sampan_ocr, strips, tmp_path):
    pictures, texts = strips
    contents = save_all(pictures[:1], tmp_path / "a.pdf").read_bytes()
    (tmp_path / "all.pdf").touch()
    for _ in range(2):
        assert sampan_ocr(".", "--pdf=all.pdf", cwd=tmp_path).returncode == 0
        assert texts_of(tmp_path / "all.pdf") == texts[:1]
    assert "would replace" in sampan_ocr(".", "--pdf=a.pdf", cwd=tmp_path).stderr
    assert (tmp_path / "a.pdf").read_bytes() == contents


def test_a_pdf_is_drawn_at_the_dpi_and_in_rgb():
    red = _pdf_page.lossless_backdrop(np.full((2, 2, 3), (255, 0, 0), np.uint8))
    (page,) = sampan.pages(b"some text first\n" + _pdf_page.page([], (2, 2), (72, 36), red), dpi=100)
    assert page.shape == (50, 100, 3) and (page == (255, 0, 0)).all()
    with pytest.raises(sampan.InputError, match=r"28800x28800 pixels is too large.*dpi under 57"):
        next(sampan.pages(_pdf_page.page([], (1, 1), (14400, 14400))))
    with pytest.raises(sampan.InputError, match="dpi must be"):
        next(sampan.pages(b"", dpi=0))


def test_a_pdf_that_cannot_be_read_says_why():
    pdf = _pdf_page.page([], (1, 1), (72, 72))
    lock = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%b>/U<%b>>>/Root" % (b"0" * 64, b"0" * 64)
    # In this order, since PDFium keeps its last error through a load that succeeds.
    for contents, reason in [
        (pdf.replace(b"/Root", lock), "needs a password"),
        (pdf.replace(b"[3 0 R]/Count 1", b"[     ]/Count 0"), "has no pages"),
        (pdf[:100], "truncated"),
    ]:
        with pytest.raises(sampan.InputError, match=reason):
            next(sampan.pages(contents))


def test_a_damaged_scan_does_not_pass_for_a_blank_page(tmp_path):
    blank = save_all([Image.new("L", (64, 64), "white")], tmp_path / "x.pdf").read_bytes()
    assert next(sampan.pages(blank)).min() == 255
    frame_header = b"\xff\xc0"  # Of the JPEG.
    with pytest.raises(sampan.InputError, match="damaged"):
        next(sampan.pages(blank.replace(frame_header, b"\0\0")))


def test_a_blank_fax_is_read_without_a_warning(sampan_ocr, tmp_path):
    Image.new("1", (64, 64), "white").save(tmp_path / "x.pdf")
    ended = sampan_ocr(tmp_path / "x.pdf")
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "", "")


def jpeg_and_its_pdf(image, damage=bytes, **options):
    file = io.BytesIO()
    image.save(file, "JPEG", **options)
    jpeg = damage(file.getvalue())
    return jpeg, _pdf_page.page([], (1, 1), (72, 72), _pdf_page.jpeg_backdrop(image, jpeg, 1))


def overwritten(filler):
    return lambda data: data[: len(data) // 2] + filler + data[len(data) // 2 + len(filler) :]


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(
    ("damage", "options"),
    [
        (lambda jpeg: jpeg[:9000], {}),
        (lambda jpeg: jpeg[:9000], {"progressive": True}),
        (lambda jpeg: jpeg[:9000] + jpeg[-2:], {"optimize": True}),
        (lambda jpeg: jpeg[:9000] + jpeg[15000:], {}),
        (lambda jpeg: jpeg[:9000] + jpeg[15000:], {"restart_marker_rows": 1}),
        (overwritten(bytes(100)), {}),
        (lambda jpeg: jpeg[:9000].ljust(1 << 20, b"\0"), {}),  # A download into a file that was sized first.
        (lambda jpeg: jpeg[:9000].ljust(1 << 20, b"\0"), {"optimize": True}),
        (overwritten(b"U" * 100), {}),
        (overwritten(bytes(100)), {"optimize": True, "quality": 90}),
        (overwritten(b"\xff\xd3"), {}),
        (overwritten(b"\xff\xe7\0\2"), {"progressive": True}),
    ],
)
def test_a_partly_damaged_jpeg_is_an_error_in_a_pdf_and_alone(page, mode, damage, options):
    for contents in jpeg_and_its_pdf(page.convert(mode), damage, **options):
        with pytest.raises(sampan.InputError, match=r"truncated|damaged"):
            next(sampan.pages(contents))


@pytest.mark.parametrize(
    "options", [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_rows": 1}]
)
@pytest.mark.parametrize("paper", [128, 255])
def test_a_sound_jpeg_is_not_taken_for_a_damaged_one(strips, paper, options):
    image = Image.new("L", (392, 392), paper)
    assert next(sampan.pages(jpeg_and_its_pdf(image, **options)[0])).min() == paper
    image.paste(strips[0][0])
    for harmless in [
        bytes,
        lambda jpeg: jpeg[:-2] + bytes(4000) + jpeg[-2:],
        lambda jpeg: jpeg[:-2] + bytes(4000) + b"\xff\xff" + jpeg[-2:],
        lambda jpeg: jpeg[:-2] + b"\xff\xe1\0\x62" + bytes(95) + b"." + jpeg[-2:],  # Metadata.
        lambda jpeg: jpeg + b"\xff\xd8 more",
    ]:
        for contents in jpeg_and_its_pdf(image, harmless, **options):
            assert next(sampan.pages(contents))[-1, -1, 0] == paper


@pytest.mark.parametrize("step", [1, -1])
def test_an_even_gradient_is_not_taken_for_a_lost_sector(step):
    ramp = np.arange(256, dtype=np.uint8).repeat(8)[::step]
    jpeg, _ = jpeg_and_its_pdf(Image.fromarray(np.tile(ramp, (64, 1))))
    assert re.search(rb"(.)\1{64}", jpeg[-1000:])  # A step of one level takes 8 bits a block.
    assert np.array_equal(next(sampan.pages(jpeg))[-1, :, 0], ramp)


def test_a_partly_damaged_lossless_scan_is_an_error(page):
    def read_with(change):
        entries, rows = _pdf_page._image_entries(page), change(zlib.compress(page.tobytes()))
        backdrop = _pdf_page.Backdrop(_pdf_page._stream(f"{entries}/Filter/FlateDecode", rows))
        return next(sampan.pages(_pdf_page.page([], (1, 1), page.size, backdrop), dpi=72))

    for harmless in [bytes, lambda rows: rows[:-4], lambda rows: rows + b"\r\n"]:
        assert np.array_equal(read_with(harmless), page)
    for damage in [overwritten(bytes(100)), lambda rows: rows[: len(rows) // 2]]:
        with pytest.raises(sampan.InputError, match="damaged"):
            read_with(damage)


@pytest.mark.parametrize("unit", [b"36", b"36.0", b"7 0 R"])
def test_a_page_has_the_size_that_its_user_unit_gives_it(sampan_ocr, strips, tmp_path, unit):
    picture, text = strips[0][0], strips[1][0]
    size = b"%f 0 0 %f 0 0" % (picture.width / 72, picture.height / 72)
    leaf = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %f %f]" % (picture.width / 72, picture.height / 72)
    leaf += b"/Contents 5 0 R/Resources<</XObject<</P 6 0 R>>>>"
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[3 0 R 4 0 R]/Count 2>>"]
    objects += [leaf + b"/UserUnit %b>>" % unit, leaf + b">>", _pdf_page._stream("", size + b" cm /P Do")]
    objects += [_pdf_page.lossless_backdrop(np.array(picture)).stream, b"36"]
    (tmp_path / "a.pdf").write_bytes(_pdf_page._file(objects))
    assert sampan_ocr("a.pdf", "--pdf", "b.pdf", cwd=tmp_path).returncode == 0
    for name in ("a.pdf", "b.pdf"):
        large, small = (pixels.shape[1] for pixels in sampan.pages(tmp_path / name))
        assert abs(large - picture.width) <= 1 and abs(small - picture.width / 36) <= 1
    assert texts_of(tmp_path / "b.pdf")[0] == text


def test_a_user_unit_is_looked_for_in_object_streams_too():
    for entry, expected in [(b"/UserUnit 2", True), (b"/UserUnit 1.0", False), (b"", False)]:
        stream = _pdf_page._deflated(b"3 0 <</Type/Page%b>>" % entry + bytes(99), "/Type/ObjStm")
        assert _user_unit.may_be_in(io.BytesIO(stream)) == expected


def ink_box(pixels):
    rows, columns = np.nonzero(np.abs(pixels.astype(int) - pixels[2, 2]).max(axis=2) > 100)
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def text_box(page):
    """Where a viewer would highlight the page's text, in pixels at 144 dpi."""
    text, place = page.get_textpage(), page.render(2).get_posconv(page)
    boxes = np.array([text.get_charbox(index) for index in range(text.count_chars())])
    corners = np.array([place.to_bitmap(*corner) for corner in boxes.reshape(-1, 2)])
    return np.array([*corners.min(axis=0), *corners.max(axis=0)])


def test_a_searchable_pdf_looks_the_same_and_has_its_text_in_place(sampan_ocr, strips, tmp_path):
    pictures, texts = strips
    pictures[0].save(tmp_path / "1.tif", dpi=(144, 144))
    exif = Image.Exif()
    exif[0x0112] = 6
    pictures[1].rotate(90, expand=True).save(tmp_path / "2.jpg", exif=exif, quality=95, dpi=(144, 144))
    scan = pypdfium2.PdfDocument(
        save_all([pictures[2].rotate(90, expand=True)], tmp_path / "3.pdf").read_bytes()
    )
    scan[0].set_rotation(90)
    scan[0].set_cropbox(2, 4, *scan[0].get_mediabox()[2:])
    scan.save(tmp_path / "3.pdf")
    inputs = [tmp_path / name for name in ("1.tif", "2.jpg", "3.pdf")]
    ended = sampan_ocr(*inputs, tmp_path / "absent.png", "--pdf", tmp_path / "out" / "all.pdf")
    assert ended.returncode == 1
    made = (tmp_path / "out" / "all.pdf").read_bytes()
    assert texts_of(made) == texts
    assert inputs[1].read_bytes() in made
    for source, pixels, page in zip(inputs, sampan.pages(made), pypdfium2.PdfDocument(made), strict=True):
        assert np.abs(pixels.astype(int) - next(sampan.pages(source))).max() <= (source.suffix == ".jpg") * 2
        assert np.abs(text_box(page) - ink_box(pixels)).max() <= 8

    # Text that is there is not added again, and the input stays.
    assert sampan_ocr(tmp_path / "out", "--pdf", tmp_path / "out" / "again").returncode == 0
    assert texts_of(tmp_path / "out" / "again" / "all_ocr.pdf") == texts
    ended = sampan_ocr(tmp_path / "out" / "all.pdf", "--pdf", tmp_path / "out" / "all.pdf")
    assert ended.returncode == 1 and "is one of the inputs" in ended.stderr
    assert (tmp_path / "out" / "all.pdf").read_bytes() == made


@pytest.mark.parametrize(("rotation", "is_redrawn"), [(90, False), (180, False), (270, False), (90, True)])
def test_a_corrected_page_is_shown_as_it_was_read(ocr, strips, tmp_path, rotation, is_redrawn):
    pictures, texts = strips
    turned = pictures[0].rotate(-rotation, expand=True)
    turned.save(tmp_path / "1.jpg", dpi=(144, 144), quality=95)
    save_all([turned, turned], tmp_path / "2.pdf")
    batch = _batch.Batch([str(tmp_path)], [], 144, shows_progress=False)
    pdfs = _searchable.SearchablePdfs(batch, str(tmp_path / "all.pdf"))
    found = dataclasses.replace(ocr.page(pictures[0]), rotation=rotation)
    assert batch.process(lambda page: pdfs.add(page, found, is_redrawn), pdfs.end_file) == 0
    pdfs.end()
    made = (tmp_path / "all.pdf").read_bytes()
    assert texts_of(made) == [texts[0]] * 3
    for pixels, page in zip(sampan.pages(made), pypdfium2.PdfDocument(made), strict=True):
        assert np.abs(pixels.astype(int) - found.pixels).max() < 40
        assert np.abs(text_box(page) - ink_box(pixels)).max() <= 8


@pytest.mark.parametrize(("score", "is_added"), [(0.6, False), (0.99, True)])
def test_only_a_sure_reading_is_laid_over_other_text(tmp_path, score, is_added):
    box = (10, 10), (190, 10), (190, 40), (10, 40)
    (tmp_path / "a.pdf").write_bytes(
        _pdf_page.page([sampan.TextLine("上海港口", 1, box)], (200, 50), (100, 25))
    )
    batch = _batch.Batch([str(tmp_path)], [], 144, shows_progress=False)
    pdfs = _searchable.SearchablePdfs(batch, str(tmp_path / "b.pdf"))
    lines = [sampan.TextLine("E}f;#a4J", score, box)]
    assert batch.process(lambda page: pdfs.add(page, _ocr.Page(page.pixels, 0, lines, []), False)) == 0
    pdfs.end()
    (text,) = texts_of(tmp_path / "b.pdf")
    assert "上海港口" in text and (lines[0].text in text) == is_added


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_shown_upright_without_being_coded_again(orientation):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    stored = Image.fromarray(np.uint8([[0, 50, 100], [150, 200, 250]]).repeat(8, 0).repeat(8, 1))
    stored.save(file, "JPEG", exif=exif)
    (upright,) = sampan.pages(file.getvalue())
    size = upright.shape[1::-1]
    backdrop = _pdf_page.jpeg_backdrop(stored, file.getvalue(), orientation)
    (shown,) = sampan.pages(_pdf_page.page([], size, size, backdrop), dpi=72)
    assert np.abs(shown.astype(int) - upright).max() <= 2


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_other_pictures_lose_nothing(mode):
    noise = np.random.default_rng(0).integers(0, 256, (5, 13, 3), np.uint8)
    pixels = np.array(Image.fromarray(noise).convert(mode).convert("RGB"))
    (shown,) = sampan.pages(_pdf_page.page([], (13, 5), (13, 5), _pdf_page.lossless_backdrop(pixels)), dpi=72)
    assert np.array_equal(shown, pixels)


SCRIPTS = [
    "上海斯格威铂尔曼大酒店",
    "价格 ¥12.50 (含税) \\ ) Tj",
    "𠮷野家",
    "한국어 Привет",
    "一",
    "مرحبا بالعالم",
]


@pytest.mark.parametrize("reader", ["pdfium", "poppler"])
def test_any_script_can_be_searched(reader):
    lines = [
        sampan.TextLine(text, 1, ((10, top), (right, top), (right, top + 30), (10, top + 30)))
        for text, top in zip(SCRIPTS, range(10, 400, 60), strict=False)
        for right in [10 + 25 * len(text)]
    ]
    lines.append(sampan.TextLine("竖排的文字", 1, ((650, 400), (680, 400), (680, 550), (650, 550))))
    pdf = _pdf_page.page(lines, (700, 600), (350, 300))
    if reader == "pdfium":
        (text,) = texts_of(pdf)
    elif shutil.which("pdftotext"):
        ended = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
        assert ended.stderr == b""
        text = ended.stdout.decode()
    else:
        pytest.skip("pdftotext comes with poppler-utils")
    assert [line.text for line in lines if line.text not in text] == []
