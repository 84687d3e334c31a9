import shutil
from pathlib import Path

import pytest
import sampan
from PIL import Image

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
