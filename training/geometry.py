"""The box that a line should end up in, and the core that the pipeline grows into that box."""

import math

from .fonts import Line

Box = tuple[float, float, float, float]  # Left, top, right, bottom.

UNCLIP_RATIO = 1.5
# These four are in a line's units.
_HEIGHT = 1.36
_CENTRE_ABOVE_BASELINE = 0.28
_SIDE_MARGIN = 0.24
_TALLEST_CORE = 0.76

_THINNING = 0.14  # The share of its height that a long line's core gives up.
_THINNEST_CORE = 4.8  # Pixels. The pipeline drops a core of fewer than four rows.
_LEAST_ASPECT = 0.85  # The pipeline takes a box 1.5 times as tall as wide for vertical text and turns it.


def line_box(line: Line) -> Box:
    """The box in the coordinates of line.ink. Its height follows the font, not the letters, so that the
    detector can tell it from any short stretch of the line."""
    height = _HEIGHT * line.unit
    width = max(line.ink.shape[1] + 2 * _SIDE_MARGIN * line.unit, _LEAST_ASPECT * height)
    x, y = line.ink.shape[1] / 2, line.baseline - _CENTRE_ABOVE_BASELINE * line.unit
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def core_box(line: Line) -> Box:
    """Inverts the pipeline's unclip, which moves each edge out by ratio * area / perimeter."""
    left, top, right, bottom = line_box(line)
    width, height = right - left, bottom - top
    # The smaller root of 2d(w + h - 4d) = ratio (w - 2d)(h - 2d).
    a, b, c = 8 + 4 * UNCLIP_RATIO, (2 + 2 * UNCLIP_RATIO) * (width + height), UNCLIP_RATIO * width * height
    inset = (b - math.sqrt(b * b - 4 * a * c)) / (2 * a)
    # The pipeline's rectangle takes in the core's highest and lowest pixels, so along a line errors only
    # add height.
    core_height = min(height - 2 * inset, _TALLEST_CORE * line.unit) * (
        1 - _THINNING * min(1, width / height / 4)
    )
    inset_y = (height - max(core_height, _THINNEST_CORE)) / 2
    return left + inset, top + inset_y, right - inset, bottom - inset_y
