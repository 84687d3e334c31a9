"""Resampling of 8-bit pictures."""

import numpy as np
import sampan
from numpy.typing import NDArray
from PIL import Image

from .fonts import Pixels


def stretch(picture: NDArray[np.float32] | Pixels, width: int, height: int) -> NDArray[np.float32]:
    """Bilinear with no smoothing, as the OCR pipeline resizes."""
    planes = sampan.from_dlpack(picture.astype(np.float32)[None, None])
    return np.asarray(sampan.ops.interpolate(planes, [height, width], mode="bilinear")[0, 0])


def warp(picture: Pixels, matrix: NDArray[np.float64], smooth: bool = True) -> Pixels:
    """Applies a 2x2 matrix about the picture's centre, then a third column's shift. What comes in is 0."""
    image = Image.fromarray(picture)
    centre, back = np.array(image.size) / 2, np.linalg.inv(matrix[:, :2])
    source = np.column_stack([back, centre - back @ (centre + matrix[:, 2])])
    resampling = Image.Resampling.BILINEAR if smooth else Image.Resampling.NEAREST
    return np.array(image.transform(image.size, Image.Transform.AFFINE, source.ravel().tolist(), resampling))
