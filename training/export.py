"""Writes a trained network as a Paddle inference folder, and reads one back."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import sampan
from sampan import Tensor, jit, nn, ops, static

from .networks import LINE_HEIGHT, Detector, Network
from .text import ALPHABET

_LUMA = np.array([0.114, 0.587, 0.299])  # B, G, R.
_DETECTOR_MEAN = (0.485, 0.456, 0.406)
_DETECTOR_STD = (0.229, 0.224, 0.225)
# Steepens the detector's map, so that the pipeline's threshold of 0.3 falls near even odds and a
# core scores near 1.
_SHARPNESS = 3.0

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
      image_shape: [3, {LINE_HEIGHT}, 320]
PostProcess:
  name: CTCLabelDecode
  character_dict:
""" + "".join("  - '{}'\n".format(char.replace("'", "''")) for char in ALPHABET)


class _Model(nn.Layer):
    """Pixels normalized by `mean` and `std` to grey in -1..1, then a network, then `finish`."""

    def __init__(
        self,
        mean: tuple[float, ...],
        std: tuple[float, ...],
        network: Network,
        finish: Callable[[Tensor], Tensor],
    ) -> None:
        self.grey, self.network, self.finish = nn.Conv2D(3, 1, 1), network.folded(), finish
        self.grey.weight.set_value((2 * _LUMA * std).reshape(1, 3, 1, 1))
        self.grey.bias.set_value([2 * _LUMA @ mean - 1])

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.network(self.grey(x)))


def _core_probabilities(logits: Tensor) -> Tensor:
    return ops.sigmoid(logits * _SHARPNESS)


def _step_probabilities(logits: Tensor) -> Tensor:
    return ops.softmax(logits.squeeze(2).transpose([0, 2, 1]))


def export(network: Network, folder: Path) -> None:
    """Writes inference.json, inference.pdiparams and inference.yml."""
    if isinstance(network, Detector):
        model = _Model(_DETECTOR_MEAN, _DETECTOR_STD, network, _core_probabilities)
        height, config = None, _DETECTOR_YAML
    else:
        model = _Model((0.5,) * 3, (0.5,) * 3, network, _step_probabilities)
        height, config = LINE_HEIGHT, _RECOGNIZER_YAML
    for parameter in model.parameters():
        # A last byte of zero moves a weight by at most 1 in 65,000, and helps the wheel to compress.
        bits = parameter.numpy().view(np.uint32)
        parameter.set_value(((bits + 128) >> 8 << 8).view(np.float32))
    jit.save(model, folder / "inference", [static.InputSpec([None, 3, height, None], "float32", "x")])
    (folder / "inference.yml").write_text(config)


def restore(network: Network, folder: Path) -> None:
    """Gives a network without batch norms the weights that `export` wrote."""
    weights = {name.removeprefix("network."): value for name, value in jit.load(folder).state_dict().items()}
    missing, _ = network.set_state_dict(weights)
    if missing:
        raise sampan.ModelError(
            f"{folder} is not a {type(network).__name__.lower()} of this script: it lacks {missing[0]}"
        )
