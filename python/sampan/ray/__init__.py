"""OCR on a Ray cluster. It needs `pip install 'sampan[ray]'`."""

try:
    import ray.data as _data  # noqa: F401
except ImportError as error:
    raise ImportError(f"sampan.ray needs Ray Data: pip install 'sampan[ray]' ({error})") from None

from ._job import Summary, ocr

__all__ = ["Summary", "ocr"]
