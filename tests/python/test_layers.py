"""The source tree's one-way dependencies."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
LAYERS = [
    "core",
    "kernels",
    "ops",
    "graph",
    "formats",
    "passes",
    "devices",
    "runtime",
    "eager",
    "vision",
    "optimize",
    "compat",
]


def includes(folder):
    """Each file under `folder` with each of its includes, delimiters and all."""
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            for name in re.findall(r'^\s*#\s*include\s*([<"][^>"]+[>"])', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT), name


def test_every_folder_has_a_place_in_the_order():
    assert sorted(path.name for path in (ROOT / "src").iterdir()) == sorted(LAYERS)


def test_a_folder_includes_only_from_those_before_it():
    wrong = []
    for index, layer in enumerate(LAYERS):
        forbidden = {*LAYERS[index + 1 :], "cli", "python", "tests", ".."}
        for path, name in includes(ROOT / "src" / layer):
            if name[1:].split("/")[0] in forbidden:
                wrong.append(f"{path} includes {name}")
    assert wrong == []


def test_public_headers_include_only_each_other_and_the_standard_library():
    found = list(includes(ROOT / "include"))
    assert found
    assert [item for item in found if not re.fullmatch(r"<(sampan/\w+\.h|std\w+\.h|\w+)>", item[1])] == []
