"""The LSTM. Its weights are [4 * hidden_size, inputs], with the gates in the order i, f, g, o."""

from collections.abc import Sequence

from .. import ops
from .._eager._tensor import Tensor, functions
from .._errors import InputError
from ..ops import matmul
from ._layer import Attr, Layer, ParamAttr
from .initializer import Constant, Uniform

_step, _unstack = functions["_lstm_step"], functions["_unstack"]
_NAMES = "weight_ih", "weight_hh", "bias_ih", "bias_hh"

States = tuple[Tensor, Tensor]


def _create(layer: Layer, suffix: str, inputs: int, size: int, attrs: Sequence[Attr]) -> None:
    """Gives `layer` the four parameters of one direction of one layer."""
    if size < 1:
        raise InputError(f"'hidden_size' must be positive, not {size}")
    uniform = Uniform(-(size**-0.5), size**-0.5)
    for name, attr, columns in zip(_NAMES, attrs, ([inputs], [size], [], []), strict=True):
        if attr is False:  # Paddle then has a frozen weight of ones, or a frozen bias of zeros.
            attr = ParamAttr(initializer=Constant(1 if columns else 0), trainable=False)
        parameter = layer.create_parameter([4 * size, *columns], attr, default_initializer=uniform)
        layer.add_parameter(name + suffix, parameter)


def _zeros(sizes: list[int], x: Tensor, batch_axis: int, size: int) -> States:
    """The batch is read as a tensor, so that it may vary in a trace."""
    zeros = ops.zeros([*sizes, ops.shape(x)[batch_axis], size], x.dtype)
    return zeros, zeros


class LSTMCell(Layer):
    """One step: `output, (hidden, cell) = lstm_cell(inputs, (hidden, cell))`. The states start as zeros."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor
    bias_hh: Tensor

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        *,
        name: str | None = None,
    ) -> None:
        self.input_size, self.hidden_size = input_size, hidden_size
        _create(
            self, "", input_size, hidden_size, (weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr)
        )

    def forward(self, inputs: Tensor, states: States | None = None) -> tuple[Tensor, States]:
        hidden, cell = _zeros([], inputs, 0, self.hidden_size) if states is None else states
        products = matmul(inputs, self.weight_ih, False, True), matmul(hidden, self.weight_hh, False, True)
        hidden, cell = _step(cell, *products, self.bias_ih, self.bias_hh)
        return hidden, (hidden, cell)


class LSTM(Layer):
    """Whole sequences: `outputs, (hidden, cell) = lstm(inputs, initial_states, sequence_length)`.

    The states are [num_layers * directions, batch, hidden_size]. Past a sequence's length, its outputs are
    zero and its states stay as they are.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        direction: str = "forward",
        time_major: bool = False,
        dropout: float = 0.0,
        weight_ih_attr: Attr = None,
        weight_hh_attr: Attr = None,
        bias_ih_attr: Attr = None,
        bias_hh_attr: Attr = None,
        *,
        name: str | None = None,
    ) -> None:
        if direction not in ("forward", "bidirect", "bidirectional"):
            raise InputError(f"'direction' must be 'forward' or 'bidirect', not {direction!r}")
        if num_layers < 1:
            raise InputError(f"'num_layers' must be positive, not {num_layers}")
        self.input_size, self.hidden_size, self.num_layers = input_size, hidden_size, num_layers
        self.time_major, self.dropout = time_major, dropout
        self._directions = [""] if direction == "forward" else ["", "_reverse"]
        attrs = weight_ih_attr, weight_hh_attr, bias_ih_attr, bias_hh_attr
        for depth in range(num_layers):
            inputs = hidden_size * len(self._directions) if depth else input_size
            for way in self._directions:
                _create(self, f"_l{depth}{way}", inputs, hidden_size, attrs)

    def forward(
        self, inputs: Tensor, initial_states: States | None = None, sequence_length: Tensor | None = None
    ) -> tuple[Tensor, States]:
        if inputs.ndim != 3:
            raise InputError(f"LSTM takes inputs with three axes, not of the shape {inputs.shape}")
        x = inputs if self.time_major else inputs.transpose([1, 0, 2])
        count = self.num_layers * len(self._directions)
        hidden, cell = _zeros([count], x, 1, self.hidden_size) if initial_states is None else initial_states
        if hidden.shape[:1] != [count] or cell.shape[:1] != [count]:
            raise InputError(
                f"LSTM needs {count} initial states, not the shapes {hidden.shape} and {cell.shape}"
            )
        finals: list[States] = []
        for depth in range(self.num_layers):
            x = ops.dropout(x, self.dropout if depth else 0, training=self.training)
            ways = []
            for way in self._directions:
                outputs, final = self._sweep(
                    f"_l{depth}{way}", x, hidden[len(finals)], cell[len(finals)], sequence_length
                )
                ways.append(outputs)
                finals.append(final)
            x = ops.concat(ways, 2) if len(ways) > 1 else ways[0]
        states = ops.stack([final[0] for final in finals]), ops.stack([final[1] for final in finals])
        return x if self.time_major else x.transpose([1, 0, 2]), states

    def _sweep(
        self, suffix: str, x: Tensor, hidden: Tensor, cell: Tensor, lengths: Tensor | None
    ) -> tuple[Tensor, States]:
        """One direction of one layer, on `x` [steps, batch, inputs]."""
        weight_ih, weight_hh, *biases = (getattr(self, name + suffix) for name in _NAMES)
        # The inputs' product is made for all steps at once, and the other weight is turned round only once.
        steps = _unstack(ops.linear(x, weight_ih.T))
        outputs = steps  # Each output takes its step's place, which frees that.
        turned = weight_hh.T.flatten().reshape(weight_hh.shape[::-1])
        for t in range(len(steps))[:: -1 if suffix.endswith("reverse") else 1]:
            new_hidden, new_cell = _step(cell, steps[t], matmul(hidden, turned), *biases)
            if lengths is None:
                outputs[t], hidden, cell = new_hidden, new_hidden, new_cell
            else:
                is_live = ops.greater_than(lengths, t).reshape([-1, 1])
                outputs[t] = ops.where(is_live, new_hidden, 0)
                hidden, cell = ops.where(is_live, new_hidden, hidden), ops.where(is_live, new_cell, cell)
        return ops.stack(outputs), (hidden, cell)
