"""What goes with plug-in devices."""

from __future__ import annotations

from typing import NamedTuple

from . import _native
from ._errors import InputError


class PlacedOp(NamedTuple):
    """Where one op runs.

    Attributes:
        op: Its type, such as "conv".
        origin: Its place in the model's file.
        device: A device's name, or "cpu".
        subgraph: The devices' subgraphs count from 1. On the CPU it is 0.
        reason: Why it is not on a device that stands earlier in the list.
    """

    op: str
    origin: str
    device: str
    subgraph: int
    reason: str


class Placement(dict[str, int]):
    """For each device, the number of ops that run on it. `ops` has each op's place, and the reason."""

    def __init__(self, ops: list[PlacedOp]) -> None:
        super().__init__()
        self.ops = ops
        for op in ops:
            self[op.device] = self.get(op.device, 0) + 1


class DeviceCache:
    """What devices have compiled. Give it to `load` as `cache`, run the model, and keep `bytes(cache)`.

    Args:
        saved: What `bytes(cache)` once gave. Whatever in it is stale or damaged is compiled again.
    """

    __module__ = "sampan"

    def __init__(self, saved: bytes | bytearray | memoryview = b"") -> None:
        if not isinstance(saved, (bytes, bytearray, memoryview)):
            raise InputError(f"a DeviceCache starts from bytes, not {type(saved).__name__}")
        self._native = _native.DeviceCache(bytes(saved))

    def __bytes__(self) -> bytes:
        return self._native.to_bytes()
