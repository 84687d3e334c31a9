import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sampan
from PIL import Image, ImageOps

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture(scope="session")
def ocr():
    return sampan.OCR(det="builtin", rec="builtin", threads=2)


@pytest.fixture(scope="session")
def page_file():
    return EXAMPLES / "page.png"


@pytest.fixture
def page(page_file):
    with Image.open(page_file) as image:
        return image.convert("RGB")


@pytest.fixture(scope="session")
def page_lines():
    return (EXAMPLES / "page.txt").read_text().splitlines()


@pytest.fixture
def pair(tmp_path):
    """A folder with copies of the built-in `det` and `rec`, to be changed."""
    return Path(shutil.copytree(Path(sampan.__file__).parent / "builtin", tmp_path / "модели"))


@pytest.fixture(scope="session")
def sampan_ocr():
    """Runs the command with the built-in models."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "sampan", "ocr", "--det", "builtin", "--rec", "builtin", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)

    return run


@pytest.fixture(scope="session")
def strips(ocr, page_file, page_lines):
    """Small pictures of one line each, with their texts."""
    with Image.open(page_file) as image:
        page = image.convert("RGB")
    boxes = [line.box for line in ocr(page)][:3]
    pictures = [page.crop((0, box[0][1], page.width, box[3][1])) for box in boxes]
    return [ImageOps.expand(picture, (0, 20), page.getpixel((0, 0))) for picture in pictures], page_lines[:3]
