"""OCR, the other tasks on pictures, and drawing what they find."""

import os


def builtin_path(*parts: str) -> str:
    """Of a model or a font that comes with the package."""
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), "builtin", *parts)
