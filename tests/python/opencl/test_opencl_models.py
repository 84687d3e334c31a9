"""Real models on the device."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import sampan

WHOLE = """lcnet_x1_0 mobilenetv3_small picodet_s_320_pedestrian picodet_l_320_coco liteseg_t ch_ppocrv4_det
ch_ppocrv4_rec picodet_layout_1x pir_ppocrv5_mobile_det pir_ppocrv5_mobile_rec old_mobilenetv1 resnet50
ernie3_medium""".split()  # noqa: SIM905
EXAMPLES = Path(__file__).parents[3] / "examples"

slow = pytest.mark.skipif("SAMPAN_OPENCL_EVERYTHING" not in os.environ, reason="scripts/test-opencl runs it")


@slow
@pytest.mark.parametrize("name", WHOLE)
def test_all_but_nms_is_one_subgraph(corpus, name):
    ops = sampan.load(corpus / name, device="opencl").placement.ops
    assert {(op.device, op.subgraph) for op in ops if op.op != "multiclass_nms"} == {("opencl", 1)}


@slow
def test_float_models_match_paddle(corpus, shared):
    command = [sys.executable, "-B", shared / "tools" / "check.py", corpus, "float", "--set", "device=opencl"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@slow
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_a_page_is_read(precision):
    ocr = sampan.OCR(det="builtin", rec="builtin", device="opencl", precision=precision)
    lines = [line.text for line in ocr(EXAMPLES / "page.png")]
    assert lines == (EXAMPLES / "page.txt").read_text().splitlines()
