"""Everything that needs Paddle: writes trained weights as inference folders.

python -m training.export WEIGHTS_FOLDER OUTPUT_FOLDER
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import nn

from . import networks
from .networks import Conv, Ops, Tensor
from .text import ALPHABET

Weights = dict[str, NDArray[np.float32]]

_LUMA = np.array([0.114, 0.587, 0.299])  # B, G, R.
_DETECTOR_MEAN = (0.485, 0.456, 0.406)
_DETECTOR_STD = (0.229, 0.224, 0.225)
# Steepens the detector's map, so that the pipeline's threshold of 0.3 falls near even odds and a
# core scores near 1.
_SHARPNESS = 3.0
_GREY = Conv(3, 1, (1, 1), padding=(0, 0), norm=False, relu=False)

_DETECTOR_YAML = f"""\
Global:
  model_name: sampan_builtin_det
PreProcess:
  transform_ops:
  - DecodeImage:
      channel_first: false
      img_mode: BGR
  - DetResizeForTest:
      resize_long: 960
  - NormalizeImage:
      mean: {list(_DETECTOR_MEAN)}
      order: hwc
      scale: 1./255.
      std: {list(_DETECTOR_STD)}
  - ToCHWImage: null
PostProcess:
  name: DBPostProcess
  thresh: 0.3
  box_thresh: 0.6
  max_candidates: 1000
  unclip_ratio: 1.5
"""

_RECOGNIZER_YAML = f"""\
Global:
  model_name: sampan_builtin_rec
PreProcess:
  transform_ops:
  - DecodeImage:
      channel_first: false
      img_mode: BGR
  - RecResizeImg:
      image_shape: [3, {networks.LINE_HEIGHT}, 320]
PostProcess:
  name: CTCLabelDecode
  character_dict:
""" + "".join("  - '{}'\n".format(char.replace("'", "''")) for char in ALPHABET)


class _Model(nn.Layer):  # type: ignore[misc, unused-ignore]
    """The Paddle `Ops`, and a whole model: colour to grey, a network, then `finish`."""

    def __init__(
        self,
        table: dict[str, Conv],
        weights: Weights,
        wiring: Callable[[Ops, Tensor], Tensor],
        finish: Callable[[Tensor], Tensor],
    ) -> None:
        super().__init__()
        self.table, self.wiring, self.finish = {"grey": _GREY, **table}, wiring, finish
        self.convs = nn.LayerDict()
        for name, c in self.table.items():
            kind = nn.Conv2DTranspose if c.transposed else nn.Conv2D
            layer = kind(c.inputs, c.outputs, c.kernel, c.stride, list(c.padding), dilation=c.dilation)
            layer.weight.set_value(weights[f"{name}.weight"])
            layer.bias.set_value(weights[f"{name}.bias"])
            self.convs[name] = layer

    def conv(self, name: str, x: Tensor) -> Tensor:
        x = self.convs[name](x)
        return nn.functional.relu(x) if self.table[name].relu else x

    def upsample(self, x: Tensor) -> Tensor:
        return nn.functional.interpolate(x, scale_factor=2, mode="nearest")

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.wiring(self, self.conv("grey", x)))


def _load(path: Path, mean: tuple[float, ...], std: tuple[float, ...]) -> Weights:
    """Reads trained weights, and adds a layer from pixels normalized by mean and std to grey in -1..1."""
    return {
        **np.load(path),
        "grey.weight": (2 * _LUMA * std).astype(np.float32).reshape(1, 3, 1, 1),
        "grey.bias": np.array([2 * _LUMA @ mean - 1], np.float32),
    }


def _core_probabilities(logits: Tensor) -> Tensor:
    return nn.functional.sigmoid(logits * _SHARPNESS)


def _step_probabilities(logits: Tensor) -> Tensor:
    return nn.functional.softmax(logits.squeeze(2).transpose([0, 2, 1]))


def _save(model: _Model, height: int | None, config: str, folder: Path) -> None:
    model.eval()
    spec = paddle.static.InputSpec([None, 3, height, None], "float32", "x")
    paddle.jit.save(paddle.jit.to_static(model, [spec], full_graph=True), str(folder / "inference"))
    (folder / "inference.pdiparams.info").unlink(missing_ok=True)
    (folder / "inference.yml").write_text(config)


def export(weights: Path, output: Path) -> None:
    """Turns det.npz and rec.npz in `weights` into the folders det and rec in `output`."""
    det = _load(weights / "det.npz", _DETECTOR_MEAN, _DETECTOR_STD)
    _save(
        _Model(networks.DETECTOR, det, networks.detect, _core_probabilities),
        None,
        _DETECTOR_YAML,
        output / "det",
    )
    rec = _load(weights / "rec.npz", (0.5,) * 3, (0.5,) * 3)
    model = _Model(networks.RECOGNIZER, rec, networks.recognize, _step_probabilities)
    _save(model, networks.LINE_HEIGHT, _RECOGNIZER_YAML, output / "rec")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=export.__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    export(arguments.weights, arguments.output)
