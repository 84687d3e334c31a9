"""The script that trains the built-in OCR pair, on Pillow's own font and a few words."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sampan
from PIL import Image, ImageFont

ROOT = Path(__file__).parents[3]
BUILTIN = Path(sampan.__file__).parent / "builtin"


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    share = tmp_path_factory.mktemp("share")
    texts = "common-licenses/GPL-3 common-licenses/Apache-2.0 dict/american-english"
    for name in [
        *texts.split(),
        *(f"games/fortunes/{each}" for each in ("fortunes", "literature", "riddles")),
    ]:
        (share / name).parent.mkdir(parents=True, exist_ok=True)
        (share / name).write_text("the quick brown fox jumps over a lazy dog")
    (share / "fonts").mkdir()
    (share / "fonts/own.ttf").write_bytes(ImageFont.load_default(12).font_bytes)
    (share / "fonts.tsv").write_text("use\tweight\tfamily\tpackage\tfiles\ntrain\t1\tOwn\tnone\town\n")

    def run(output, steps, *more):
        options = ["--share", share, "--fonts", share / "fonts.tsv", "--output", output]
        options += ["--rec-steps", steps, "--det-steps", steps, *more]
        command = [sys.executable, "-m", "training", *map(str, options)]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)

    return run


def losses(done, name):
    assert done.returncode == 0, done.stderr
    return [float(loss) for loss in re.findall(rf"{name} step \S+  loss (\S+)", done.stdout)]


def test_both_networks_learn_from_scratch(train, tmp_path):
    done = train(tmp_path, 8, "--det-steps", 28, "--save-every", 4, "--pace", 15)
    for name in ("rec", "det"):
        first, *_, last = losses(done, name)
        assert last < 0.8 * first
    assert sampan.load(tmp_path / "rec").run(np.zeros((2, 3, 32, 40), "float32"))[0].shape == (2, 10, 96)
    assert sampan.load(tmp_path / "det").run(np.zeros((1, 3, 32, 64), "float32"))[0].shape == (1, 1, 32, 64)


def test_a_pair_that_was_trained_on_still_reads(train, tmp_path):
    done = train(tmp_path, 1, "--start", BUILTIN)
    assert losses(done, "rec")[0] < 0.5
    page = Image.open(ROOT / "examples/page.png")
    read = [line.text for line in sampan.OCR(det=tmp_path / "det", rec=tmp_path / "rec")(page)]
    assert read == [line.text for line in sampan.OCR(det="builtin", rec="builtin")(page)]
    for name in ("det/inference.pdiparams", "rec/inference.pdiparams"):
        assert (tmp_path / name).read_bytes() != (BUILTIN / name).read_bytes()


def test_folding_batch_norms_keeps_a_networks_answers(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from training.networks import Detector

    network, x = Detector(norms=True), sampan.ops.randn([2, 1, 32, 64])
    for norm in network.norms.values():
        for parameter in norm.parameters():
            parameter.set_value(sampan.ops.uniform(parameter.shape, min=0.5, max=1))
    np.testing.assert_allclose(network.folded()(x), network.eval()(x), atol=1e-4)


def test_a_start_of_another_kind_is_refused(train, tmp_path):
    (tmp_path / "rec").symlink_to(BUILTIN / "det")
    done = train(tmp_path / "out", 1, "--start", tmp_path)
    assert done.returncode == 1 and re.match("training: .*stem.weight", done.stderr)
