"""Optimizers, under Paddle's names and with its arguments."""

from collections.abc import Iterable, Mapping
from typing import Any

from .. import ops
from .._eager._arrays import describe
from .._eager._checks import check_state, checked_number
from .._eager._tensor import Tensor, functions
from .._errors import InputError
from ..nn import ClipGradByGlobalNorm
from ..nn._layer import fitted
from . import lr

__all__ = ["SGD", "Adam", "AdamW", "Momentum", "Optimizer", "lr"]


class Optimizer:
    """The base of optimizers. Its state names each parameter by its place in the list that it was given."""

    # Saved states hold both of these, so they cannot change.
    _kind = "Optimizer"
    _moment_names: tuple[str, ...] = ()

    def __init__(
        self,
        learning_rate: float | lr.LRScheduler = 0.001,
        parameters: Iterable[Tensor] | None = None,
        weight_decay: float | None = None,
        grad_clip: ClipGradByGlobalNorm | None = None,
        *,
        name: str | None = None,
    ) -> None:
        if parameters is None or isinstance(parameters, Tensor):
            raise InputError("'parameters' must be a list of tensors, such as model.parameters()")
        self._parameters = list({id(parameter): parameter for parameter in parameters}.values())
        for parameter in self._parameters:
            if not isinstance(parameter, Tensor) or not parameter.is_leaf:
                raise InputError(f"a parameter must be a tensor that no op made, not {describe(parameter)}")
        if not isinstance(grad_clip, ClipGradByGlobalNorm | None):
            raise InputError(f"'grad_clip' must be a ClipGradByGlobalNorm, not {describe(grad_clip)}")
        self._scheduler = learning_rate if isinstance(learning_rate, lr.LRScheduler) else None
        self._rate = 0.0 if self._scheduler else checked_number("learning_rate", learning_rate)
        self._decay, self._clip = checked_number("weight_decay", weight_decay or 0), grad_clip
        self._steps = [0] * len(self._parameters)
        # Made at a parameter's first step, so that a frozen one costs nothing.
        self._moments: list[list[Tensor]] = [[] for _ in self._parameters]

    def get_lr(self) -> float:
        """The learning rate."""
        return checked_number("learning_rate", self._scheduler()) if self._scheduler else self._rate

    def set_lr(self, value: float) -> None:
        """Sets the learning rate for the steps to come."""
        if self._scheduler:
            raise InputError("set_lr: the optimizer has a scheduler, which sets its learning rate")
        self._rate = checked_number("learning_rate", value)

    def clear_grad(self, set_to_zero: bool = True) -> None:
        """Sets the parameters' gradients to zeros, or else to None, which `step` passes over."""
        for parameter in self._parameters:
            parameter.clear_gradient(set_to_zero)

    def step(self) -> None:
        """Updates in place each trainable parameter that has a gradient. The gradients stay as they are."""
        gradients = {
            i: g for i, p in enumerate(self._parameters) if p.requires_grad and (g := p.grad) is not None
        }
        scale = self._clip._factor(gradients.values()) if self._clip else 1.0
        rate = self.get_lr()
        for i, gradient in gradients.items():
            moments = self._moments[i] or [ops.zeros_like(gradient) for _ in self._moment_names]
            self._update(
                self._steps[i] + 1, self._parameters[i], gradient, *moments, scale, rate, self._decay
            )
            self._moments[i] = moments
            self._steps[i] += 1

    def _update(self, step: int, *arguments: Any) -> None:
        """The arguments: a parameter, its gradient, its moments, the gradient's scale, rate and decay."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        """The rate or its scheduler's state, the counts of steps, and the moments themselves, not copies."""
        state: dict[str, Any] = {
            "kind": self._kind,
            "learning_rate": self.get_lr(),
            "steps": list(self._steps),
        }
        if self._scheduler:
            state["LR_Scheduler"] = self._scheduler.state_dict()
        for i, moments in enumerate(self._moments):
            state |= {
                f"{i}.{name}": moment for name, moment in zip(self._moment_names, moments, strict=False)
            }
        return state

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Copies in what `state_dict` gave for the same parameters. If it does not fit, nothing changes."""
        check_state(state_dict)
        if state_dict.get("kind") != self._kind:
            raise InputError(
                f"the state is not that of {self._kind}: its 'kind' is {state_dict.get('kind')!r}"
            )
        steps = state_dict.get("steps")
        if (
            not isinstance(steps, list)
            or len(steps) != len(self._steps)
            or not all(type(n) is int and n >= 0 for n in steps)
        ):
            raise InputError(f"the state's 'steps' must be a count for each of {len(self._steps)} parameters")
        moments = []
        for i, parameter in enumerate(self._parameters):
            keys = [f"{i}.{name}" for name in self._moment_names] if steps[i] else []
            moments.append([fitted(key, state_dict.get(key), parameter) for key in keys])
        rate = checked_number("learning_rate", state_dict.get("learning_rate"))
        if self._scheduler:
            if "LR_Scheduler" not in state_dict:
                raise InputError("the optimizer has a scheduler, but the state was saved without one")
            self._scheduler.set_state_dict(state_dict["LR_Scheduler"])
        self._rate, self._steps, self._moments = rate, list(steps), moments


class SGD(Optimizer):
    """p -= learning_rate * (gradient + weight_decay * p)"""

    _kind = "SGD"

    def _update(self, step: int, *arguments: Any) -> None:
        functions["_sgd"](*arguments)


class Momentum(Optimizer):
    """SGD along a velocity, which becomes momentum * velocity + gradient + weight_decay * p at each step."""

    _kind, _moment_names = "Momentum", ("velocity",)

    def __init__(
        self,
        learning_rate: float | lr.LRScheduler = 0.001,
        momentum: float = 0.9,
        parameters: Iterable[Tensor] | None = None,
        use_nesterov: bool = False,
        weight_decay: float | None = None,
        grad_clip: ClipGradByGlobalNorm | None = None,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._options = checked_number("momentum", momentum), bool(use_nesterov)

    def _update(self, step: int, *arguments: Any) -> None:
        functions["_momentum"](*arguments, *self._options)


class Adam(Optimizer):
    """Steps along the gradients' running mean, over the root of their running mean square.

    The weight decay is added to the gradient.
    """

    _kind, _moment_names = "Adam", ("moment1", "moment2")
    _decays_parameter = False

    def __init__(
        self,
        learning_rate: float | lr.LRScheduler = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Iterable[Tensor] | None = None,
        weight_decay: float | None = None,
        grad_clip: ClipGradByGlobalNorm | None = None,
        *,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip)
        self._options = (
            checked_number("beta1", beta1, limit=1),
            checked_number("beta2", beta2, limit=1),
            checked_number("epsilon", epsilon),
        )

    def _update(self, step: int, *arguments: Any) -> None:
        functions["_adam"](*arguments, *self._options, step, self._decays_parameter)


class AdamW(Adam):
    """Adam, with the weight decay applied to the parameter instead of its gradient."""

    _kind, _decays_parameter = "AdamW", True

    def __init__(
        self,
        learning_rate: float | lr.LRScheduler = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Iterable[Tensor] | None = None,
        weight_decay: float = 0.01,
        *,
        grad_clip: ClipGradByGlobalNorm | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, parameters, weight_decay, grad_clip)
