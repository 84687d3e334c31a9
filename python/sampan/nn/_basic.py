"""Linear layers, embeddings, dropout, activations and containers."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from .. import ops
from .._eager._arrays import describe
from .._eager._grad_mode import no_grad
from .._eager._tensor import Tensor
from .._errors import InputError
from ..ops import linear
from ._layer import Attr, Layer

_C = TypeVar("_C", bound="_Container")


class Linear(Layer):
    """x @ weight + bias, where the weight is [in_features, out_features]."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        weight_attr: Attr = None,
        bias_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        self.weight = self.create_parameter([in_features, out_features], weight_attr)
        self.bias = self.create_parameter([out_features], bias_attr, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class Embedding(Layer):
    """A table with a row for each id. That of `padding_idx` is zero, and stays so.

    The gradient is dense whatever `sparse` says, which changes no result.
    """

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        sparse: bool = False,
        weight_attr: Attr = None,
        name: str | None = None,
    ) -> None:
        self._padding_idx = padding_idx
        self.weight = self.create_parameter([num_embeddings, embedding_dim], weight_attr)
        if padding_idx is not None:
            if not -num_embeddings <= padding_idx < num_embeddings:
                raise InputError(f"'padding_idx' is {padding_idx}, but there are {num_embeddings} rows")
            with no_grad():
                self.weight[padding_idx] = 0

    def forward(self, x: Tensor) -> Tensor:
        return ops.embedding(x, self.weight, self._padding_idx)


class Dropout(Layer):
    """`ops.dropout`, while the layer is training."""

    def __init__(
        self,
        p: float = 0.5,
        *,
        axis: int | Sequence[int] | None = None,
        mode: str = "upscale_in_train",
        name: str | None = None,
    ) -> None:
        self.p, self.axis, self.mode = p, axis, mode

    def forward(self, input: Tensor) -> Tensor:
        return ops.dropout(input, self.p, self.axis, self.training, mode=self.mode)


class Applies(Layer):
    """A layer with no parameters: a function of `ops`, and the arguments that follow its input."""

    def _bind(self, function: Callable[..., Any], *options: Any) -> None:
        self._function, self._options = function, options

    def forward(self, x: Tensor, /) -> Any:
        return self._function(x, *self._options)


class Flatten(Applies):
    """`ops.flatten`, which by default spares the batch."""

    def __init__(self, start_axis: int = 1, stop_axis: int = -1) -> None:
        self._bind(ops.flatten, start_axis, stop_axis)


class LeakyReLU(Applies):
    """`ops.leaky_relu`."""

    def __init__(self, negative_slope: float = 0.01, name: str | None = None) -> None:
        self._bind(ops.leaky_relu, negative_slope)


class GELU(Applies):
    """`ops.gelu`."""

    def __init__(self, approximate: bool = False, name: str | None = None) -> None:
        self._bind(ops.gelu, approximate)


class Softmax(Applies):
    """`ops.softmax`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        self._bind(ops.softmax, axis)


class LogSoftmax(Applies):
    """`ops.log_softmax`."""

    def __init__(self, axis: int = -1, name: str | None = None) -> None:
        self._bind(ops.log_softmax, axis)


class _Activation(Layer):
    """Where `forward` is the op itself, a call runs no Python."""

    def __init__(self, *, name: str | None = None) -> None:
        pass


class ReLU(_Activation):
    """`ops.relu`."""

    forward = staticmethod(ops.relu)


class ReLU6(_Activation):
    """`ops.relu6`."""

    forward = staticmethod(ops.relu6)


class Sigmoid(_Activation):
    """`ops.sigmoid`."""

    forward = staticmethod(ops.sigmoid)


class Tanh(_Activation):
    """`ops.tanh`."""

    forward = staticmethod(ops.tanh)


class Silu(_Activation):
    """`ops.silu`."""

    forward = staticmethod(ops.silu)


class Swish(_Activation):
    """`ops.swish`."""

    forward = staticmethod(ops.swish)


class Hardsigmoid(_Activation):
    """`ops.hardsigmoid`."""

    def forward(self, x: Tensor) -> Tensor:
        return ops.hardsigmoid(x)


class Hardswish(_Activation):
    """`ops.hardswish`."""

    forward = staticmethod(ops.hardswish)


class Identity(Layer):
    """Returns its input."""

    def forward(self, input: Any) -> Any:
        return input


class _Container(Layer):
    """Layers in order, which are its attributes."""

    def _set(self, name: str, layer: Any) -> None:
        if not isinstance(layer, Layer):
            raise InputError(f"{type(self).__name__} holds layers, not {describe(layer)}")
        setattr(self, name, layer)

    def _add(self, name: str, layer: Any) -> None:
        if hasattr(self, name):
            raise InputError(f"{type(self).__name__} already has something named {name!r}")
        self._set(name, layer)

    def append(self: _C, sublayer: Layer, /) -> _C:
        """Adds a layer at the end, named by its place."""
        self._add(str(len(self)), sublayer)
        return self

    def extend(self: _C, sublayers: Iterable[Layer], /) -> _C:
        """Appends each."""
        for layer in list(sublayers):
            self.append(layer)
        return self

    def __iter__(self) -> Iterator[Layer]:
        return self.children()

    def __len__(self) -> int:
        return len(list(self.children()))

    def __getitem__(self, key: int | slice | str) -> Any:
        if isinstance(key, str):
            return dict(self.named_children())[key]
        if not isinstance(key, slice):
            return list(self)[key]
        return Sequential(*list(self)[key]) if isinstance(self, Sequential) else LayerList(list(self)[key])

    def __setitem__(self, key: int, layer: Layer) -> None:
        self._set(list(self.named_children())[key][0], layer)


class LayerList(_Container):
    """A list whose layers belong to the model. Those in a plain list do not."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        self.extend(sublayers or ())


class Sequential(_Container):
    """Layers applied in turn. Each may come as a pair of a name and a layer, or all as one dict."""

    def __init__(self, *layers: Layer | tuple[str, Layer] | Mapping[str, Layer]) -> None:
        for item in layers:
            match item:
                case Mapping():
                    for name, layer in item.items():
                        self._add(name, layer)
                case (str(name), layer):
                    self._add(name, layer)
                case _:
                    self.append(item)

    def forward(self, input: Any) -> Any:
        for layer in self.__dict__.values():
            if isinstance(layer, Layer):
                input = layer(input)
        return input
