"""Pictures as people save them read the same as a clean PNG."""

import io
import struct
import zlib

import numpy as np
import pytest
import sampan
from PIL import Image, ImageOps


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def ink_on_nothing(page, colour):
    image = Image.new("RGBA", page.size, colour)
    image.putalpha(ImageOps.invert(page.convert("L")))
    return image


def with_clear_black_paper(page):
    """A palette whose paper is black, but transparent."""
    image = Image.fromarray(np.array(page.convert("L")))
    image.putpalette([level % 255 for level in range(256) for _ in "RGB"])
    return saved(image, transparency=255)


def cut_out_of_white(page):
    image = Image.new("RGBA", page.size, "white")
    image.putalpha(page.convert("L"))
    return image


def just_written(page):
    file = io.BytesIO()
    page.save(file, "PNG")
    return file


def deep(page, factor):
    """No value is under 256, so clipping in place of scaling would leave a blank page."""
    return (np.array(page.convert("L")).clip(32).astype(np.uint16)) * factor


FORMS = {
    "bytearray": lambda page: bytearray(saved(page)),
    "grey": lambda page: saved(page.convert("L")),
    "palette": lambda page: saved(page.convert("L").convert("P"), "GIF"),
    "clear palette": with_clear_black_paper,
    "black on nothing": lambda page: saved(ink_on_nothing(page, "black")),
    "white on nothing": lambda page: saved(ink_on_nothing(page, "white")),
    "grey on nothing": lambda page: saved(ink_on_nothing(page, "black").convert("LA")),
    "cut out of white": lambda page: saved(cut_out_of_white(page)),
    "16 bits": lambda page: saved(Image.fromarray(deep(page, 257))),
    "12 bits": lambda page: saved(Image.fromarray(deep(page, 16)), "TIFF"),
    "CMYK": lambda page: saved(page.convert("CMYK"), "JPEG", quality=95),
    "WebP": lambda page: saved(page, "WEBP", lossless=True),
    "PDF": lambda page: saved(page, "PDF", resolution=144, quality=95),
    "open file": lambda page: io.BytesIO(saved(page)),
    "file at its end": just_written,
    "array": np.array,
    "screen grab": lambda page: np.pad(np.array(page), [(0, 0), (0, 0), (0, 1)]),
    "grey array": lambda page: np.array(page.convert("L")),
    "RGBA array": lambda page: np.array(ink_on_nothing(page, "black")),
    "strided array": lambda page: np.asfortranarray(np.array(page))[..., ::-1],
    "float array": lambda page: np.array(page) / 255,
    "int64 array": lambda page: np.array(page, np.int64),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(ocr, page, page_lines, form):
    assert [line.text for line in ocr(FORMS[form](page))] == page_lines


@pytest.mark.parametrize("format", ["PNG", "TIFF", "JPEG", "WEBP"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation(ocr, page, page_lines, orientation, format):
    # What Pillow does for the inverse orientation is how a camera would have stored the page.
    top = page.crop((0, 0, page.width, ocr(page)[0].box[3][1]))
    top.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(ImageOps.exif_transpose(top), format, exif=exif, lossless=True)
    assert [line.text for line in ocr(file)] == page_lines[:1]


def test_an_open_tiff_on_its_side_is_not_scrambled(page, tmp_path):
    grey = page.convert("L")
    grey.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.tif", tiffinfo={0x0112: 6})
    with Image.open(tmp_path / "a.tif") as image:
        assert np.array_equal(sampan.draw(image, []), grey.convert("RGB"))
        assert image.filename


def test_black_and_white_letters_on_nothing_are_both_read(ocr, strips):
    pictures, texts = strips
    inks = []
    for picture, level in zip(pictures, (0, 255), strict=False):
        alpha = np.array(ImageOps.invert(ImageOps.autocontrast(picture.convert("L"))))
        inks.append(np.dstack([np.full_like(alpha, level), alpha]))
    assert [line.text for line in ocr(np.vstack(inks))] == texts[:2]


def test_a_deep_png_keeps_its_transparency():
    file = saved(Image.fromarray(np.uint16([[0, 257, 65535]])))
    clear = b"tRNS\0\0"
    chunk = struct.pack(">I", 2) + clear + struct.pack(">I", zlib.crc32(clear))
    (pixels,) = sampan.pages(file[:33] + chunk + file[33:])
    assert pixels[0, :, 0].tolist() == [255, 1, 255]


def test_a_deep_tiff_whose_white_is_zero_is_not_read_as_its_negative():
    photometric = struct.pack("<HHI", 262, 3, 1)
    file = saved(Image.fromarray(np.uint16([[0, 65535]])), "TIFF")
    (pixels,) = sampan.pages(file.replace(photometric + b"\1", photometric + b"\0"))
    assert pixels[0, :, 0].tolist() == [255, 0]


def tiff_row(samples):
    """A deflated TIFF of one row, from samples [width] or [width, 3] in either byte order."""
    order, data = samples.dtype.str[0].replace("|", "<"), zlib.compress(samples.tobytes())
    tags = {256: len(samples), 257: 1, 258: 8 * samples.itemsize, 259: 8, 262: samples.ndim, 273: 8}
    tags |= {277: samples[0].size, 279: len(data), 339: " uif".index(samples.dtype.kind)}
    header = b"".join(struct.pack(order + "HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 108)
    return start + data.ljust(100) + struct.pack(order + "H", len(tags)) + header + bytes(4)


@pytest.mark.parametrize("dtype", ["i1", "<i2", ">i2", "<i4", ">i4", "<u4", "<f4", ">f4"])
def test_a_tiff_may_use_the_whole_range_of_its_samples(dtype):
    least, most = (-1, 1) if "f" in dtype else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    file = tiff_row(np.array([least, least + (most - least) / 5, most]).astype(dtype))
    assert next(sampan.pages(file))[0, :, 0].tolist() == [0, 51, 255]


@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_colours_need_not_fill_their_16_bits(white):
    assert next(sampan.pages(tiff_row(np.uint16([[0, white // 5, white]])))).tolist() == [[[0, 51, 255]]]


def test_a_fax_gets_square_pixels(sampan_ocr, strips, tmp_path):
    picture, text = strips[0][0], strips[1][0]
    fax = picture.resize((2 * picture.width, picture.height)).convert("1", dither=Image.Dither.NONE)
    fax.save(tmp_path / "fax.tif", dpi=(288, 144), compression="group3")
    assert next(sampan.pages(tmp_path / "fax.tif")).shape == (2 * picture.height, 2 * picture.width, 3)
    assert sampan_ocr(tmp_path / "fax.tif", "--pdf", tmp_path / "fax.pdf").stdout == text + "\n"
    assert next(sampan.pages(tmp_path / "fax.pdf")).shape == (picture.height, picture.width, 3)


def test_the_name_does_not_matter(ocr, page, page_lines, tmp_path):
    file = tmp_path / "页 \udcff.jpg"
    file.write_bytes(saved(page))
    assert [line.text for line in ocr(str(file))] == page_lines


def claiming(png, width, height):
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


BAD = {
    "truncated PNG": (lambda page: saved(page)[:3000], "truncated"),
    "truncated JPEG": (lambda page: saved(page, "JPEG")[:3000], "truncated"),
    "truncated WebP": (lambda page: saved(page, "WEBP")[:3000], "truncated"),
    "empty": (lambda page: b"", "not a picture: the file is empty"),
    "HEIC": (lambda page: b"\0\0\0\x0cftypheic", "convert it"),
    "web page": (lambda page: b"<!DOCTYPE html>", "web page"),
    "pointer": (lambda page: b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
    "prose": (lambda page: b"Dear all", "not a picture in a format"),
    "truncated PDF": (lambda page: b"%PDF-1.7", "truncated"),
    "two pages": (
        lambda page: saved(page, "TIFF", save_all=True, append_images=[page.copy()]),
        "2 pages",
    ),
    "text file": (lambda page: io.StringIO("a"), "binary mode"),
    "PostScript": (lambda page: saved(page, "EPS"), "is not run"),
    "large": (lambda page: claiming(saved(page), 12_000, 12_000), "too large"),
    "vast": (lambda page: claiming(saved(page), 10**6, 10**6), "too large"),
    "vast array": (lambda page: np.broadcast_to(np.uint8(0), (10**6, 10**6)), "too large"),
    "absent": (lambda page: "absent.png", "absent.png: No such file"),
    "folder": (lambda page: ".", "Is a directory"),
    "no pixels": (lambda page: np.zeros((0, 5, 3), np.uint8), "no pixels"),
    "planes": (lambda page: np.zeros((3, 50, 50), np.uint8), r"not \[3, 50, 50\]"),
    "normalized": (lambda page: np.array(page) / 127.5 - 1, r"not from -0.\d+ to 1"),
    "NaN": (lambda page: np.full((5, 5), np.nan), "nan"),
    "strings": (lambda page: np.array([["a"]]), "holds numbers"),
    "None": (lambda page: None, "not NoneType"),
}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("kind", BAD)
def test_what_is_no_picture_is_refused(ocr, page, kind):
    make, message = BAD[kind]
    with pytest.raises(sampan.InputError, match=message):
        ocr(make(page))
