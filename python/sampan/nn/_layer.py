"""Layers and their parameters. Both are plain attributes, which Python reads quickest."""

import dataclasses
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .. import ops
from .._eager._arrays import describe
from .._eager._checks import check_state
from .._eager._tensor import Tensor, tensor
from .._errors import InputError
from .initializer import Constant, Initializer, XavierUniform

_L = TypeVar("_L", bound="Layer")


class Parameter(Tensor):
    """A tensor that a layer owns, made from a copy of `data`. Optimizers change it if it is `trainable`."""

    def __new__(cls, data: Any, requires_grad: bool = True) -> "Parameter":
        return Tensor.__new__(cls, data)  # type: ignore[call-arg]

    def __init__(self, data: Any, requires_grad: bool = True) -> None:
        self.requires_grad = requires_grad

    @property
    def trainable(self) -> bool:
        """The same as `requires_grad`."""
        return bool(self.requires_grad)

    @trainable.setter
    def trainable(self, trainable: bool) -> None:
        self.requires_grad = trainable


@dataclasses.dataclass(frozen=True)
class ParamAttr:
    """A layer's `weight_attr` or `bias_attr`, which may also be an initializer, or False for none.

    As in Paddle's eager mode, `name` plays no part in a state's keys.
    """

    name: str | None = None
    initializer: Initializer | None = None
    trainable: bool = dataclasses.field(default=True, kw_only=True)


Attr = ParamAttr | Initializer | bool | None


def _joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Layer:
    """The base of models. A subclass sets parameters and layers as attributes, and defines `forward`."""

    training = True
    _buffer_is_saved: Mapping[str, bool] = {}

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    else:
        # A call enters `forward` with no frame in between, which would cost as much as a small op.
        __call__ = property(operator.attrgetter("forward"))

    def __init__(self, name_scope: str | None = None) -> None:
        """A subclass need not call this."""

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """What calling the layer computes."""
        raise NotImplementedError(f"{type(self).__name__} defines no forward")

    def create_parameter(
        self,
        shape: Sequence[int],
        attr: Attr = None,
        dtype: Any = None,
        is_bias: bool = False,
        default_initializer: Initializer | None = None,
    ) -> Any:
        """A new parameter, or None if `attr` is False. By default a bias is 0, a weight XavierUniform."""
        if attr is False:
            return None
        if attr is None or attr is True:
            attr = ParamAttr()
        elif isinstance(attr, Initializer):
            attr = ParamAttr(initializer=attr)
        elif not isinstance(attr, ParamAttr):
            raise InputError(
                f"a parameter's attr must be a ParamAttr, an initializer or False, not {describe(attr)}"
            )
        parameter = Parameter(ops.zeros(shape, dtype), attr.trainable)
        (attr.initializer or default_initializer or (Constant() if is_bias else XavierUniform()))(parameter)
        return parameter

    def add_parameter(self, name: str, parameter: Parameter) -> Parameter:
        """Sets an attribute."""
        setattr(self, name, parameter)
        return parameter

    def add_sublayer(self, name: str, sublayer: _L) -> _L:
        """Sets an attribute."""
        setattr(self, name, sublayer)
        return sublayer

    def register_buffer(self, name: str, tensor: Tensor, persistable: bool = True) -> None:
        """Sets an attribute that is not trained, but is in `state_dict` if `persistable`."""
        self._buffer_is_saved = {**self._buffer_is_saved, name: persistable}
        setattr(self, name, tensor)

    def named_children(self) -> Iterator[tuple[str, "Layer"]]:
        """The layers that are attributes of this one."""
        return ((name, value) for name, value in vars(self).items() if isinstance(value, Layer))

    def children(self) -> Iterator["Layer"]:
        """`named_children` without the names."""
        return (child for _, child in self.named_children())

    def _walk(self, prefix: str, above: tuple["Layer", ...] = ()) -> Iterator[tuple[str, "Layer"]]:
        """A shared layer comes under each of its names. A reference back to an owner is passed over."""
        yield prefix, self
        for name, child in self.named_children():
            if not any(child is owner for owner in (*above, self)):
                yield from child._walk(_joined(prefix, name), (*above, self))

    def _tensors(self, prefix: str, include_sublayers: bool) -> Iterator[tuple[str, Tensor, bool]]:
        """Each with its name, and whether it is saved."""
        for path, layer in self._walk(prefix) if include_sublayers else [(prefix, self)]:
            for name, value in vars(layer).items():
                if isinstance(value, Tensor):
                    is_saved = layer._buffer_is_saved.get(name, isinstance(value, Parameter))
                    yield _joined(path, name), value, is_saved

    def named_sublayers(self, prefix: str = "", include_self: bool = False) -> Iterator[tuple[str, "Layer"]]:
        """The layers at any depth, each once, with dotted names."""
        return _once_each(list(self._walk(prefix))[0 if include_self else 1 :])

    def sublayers(self, include_self: bool = False) -> list["Layer"]:
        """`named_sublayers` without the names."""
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, trainable or not, each once, with dotted names."""
        return _once_each(
            [(n, t) for n, t, _ in self._tensors(prefix, include_sublayers) if isinstance(t, Parameter)]
        )

    def parameters(self, include_sublayers: bool = True) -> list[Parameter]:
        """`named_parameters` without the names."""
        return [parameter for _, parameter in self.named_parameters(include_sublayers=include_sublayers)]

    def named_buffers(self, prefix: str = "", include_sublayers: bool = True) -> Iterator[tuple[str, Tensor]]:
        """The tensors that are not parameters, each once, with dotted names."""
        tensors = self._tensors(prefix, include_sublayers)
        return _once_each([(n, t) for n, t, _ in tensors if not isinstance(t, Parameter)])

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        """`named_buffers` without the names."""
        return [buffer for _, buffer in self.named_buffers(include_sublayers=include_sublayers)]

    def apply(self: _L, fn: Callable[["Layer"], object]) -> _L:
        """Calls `fn` on each sublayer, a child before its owner, and last on this layer."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self: _L, mode: bool = True) -> _L:
        """Turns dropout and the batch's statistics on or off, here and in every sublayer. They start on."""
        for layer in self.sublayers(include_self=True):
            layer.training = mode
        return self

    def eval(self: _L) -> _L:
        """Undoes `train`. Gradients are still recorded, except under `no_grad`."""
        for layer in self.sublayers(include_self=True):
            layer.training = False
        return self

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        """Sets the parameters' gradients to zeros, or else to None."""
        for parameter in self.parameters():
            parameter.clear_gradient(set_to_zero)

    def state_dict(self) -> dict[str, Tensor]:
        """The parameters and persistable buffers themselves, not copies, under all their names."""
        return {name: value for name, value, is_saved in self._tensors("", True) if is_saved}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> tuple[list[str], list[str]]:
        """Copies in tensors or arrays, and returns the missing names and the unexpected ones.

        If any value does not fit, nothing is changed.
        """
        check_state(state_dict)
        own = self.state_dict()
        values = {
            name: fitted(name, state_dict[name], target) for name, target in own.items() if name in state_dict
        }
        for name, value in values.items():
            own[name].set_value(value)
        restored = {id(own[name]) for name in values}
        missing = [name for name in own if id(own[name]) not in restored]
        return missing, [name for name in state_dict if name not in own]

    set_dict = load_dict = set_state_dict

    def __repr__(self) -> str:
        lines = [f"  {name}: {type(layer).__name__}\n" for name, layer in self.named_sublayers()]
        return f"{type(self).__name__}(" + "\n" * bool(lines) + "".join(lines) + ")"


def _once_each(pairs: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    first: dict[int, tuple[str, Any]] = {}
    for pair in pairs:
        first.setdefault(id(pair[1]), pair)
    return iter(first.values())


def fitted(name: str, value: Any, target: Tensor) -> Tensor:
    """A copy of a saved value in the dtype of `target`, whose shape it must have."""
    if not isinstance(value, Tensor | np.ndarray):
        raise InputError(f"the state's {name!r} must be a tensor or an array, not {describe(value)}")
    if list(value.shape) != target.shape:
        raise InputError(f"the state's {name!r} has the shape {list(value.shape)}, not {target.shape}")
    return tensor(value, target.dtype)
