"""docs/reference/ops.md says what the importer's tables say."""

import runpy
import types
from pathlib import Path

import pytest
from sampan import _native


@pytest.fixture(scope="module")
def generator():
    script = Path(__file__).parents[2] / "scripts" / "document_ops.py"
    return types.SimpleNamespace(**runpy.run_path(str(script)))


def test_the_page_is_current(generator):
    assert generator.PAGE.read_text(encoding="utf-8") == generator.page(), "run scripts/document_ops.py"


def test_each_of_lites_ops_loads_or_has_a_reason(generator, shared):
    lite = set((shared / "reference" / "lite-ops.txt").read_text().split())
    legacy, _ = _native.supported_ops()
    assert len(lite) == generator.LITE_COUNT
    assert lite - set(legacy) == generator.lite_gaps()
