"""What the types in eager functions' signatures accept. For type checkers only."""

from collections.abc import Sequence
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import DTypeLike as _DTypeLike
from numpy.typing import NDArray

from ._tensor_type import Tensor

TensorLike: TypeAlias = Tensor | NDArray[Any] | Sequence[Any]
OperandLike: TypeAlias = TensorLike | SupportsFloat
TensorsLike: TypeAlias = Sequence[TensorLike]
IntsLike: TypeAlias = SupportsIndex | NDArray[Any] | Sequence[IntsLike]
SizesLike: TypeAlias = IntsLike
FloatsLike: TypeAlias = SupportsFloat | Sequence[FloatsLike]
PaddingLike: TypeAlias = IntsLike | str
DTypeLike: TypeAlias = _DTypeLike
