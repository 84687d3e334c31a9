"""Learning-rate schedulers, under Paddle's names and with its arguments.

Give one to an optimizer as its `learning_rate`, and call its `step` after each step or each epoch.
"""

import bisect
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._eager._checks import check_state, checked_count, checked_number
from .._errors import InputError

__all__ = [
    "CosineAnnealingDecay",
    "ExponentialDecay",
    "LRScheduler",
    "LambdaDecay",
    "LinearWarmup",
    "MultiStepDecay",
    "PiecewiseDecay",
    "PolynomialDecay",
    "StepDecay",
]


class LRScheduler:
    """The base of schedulers. A subclass defines `get_lr`, from `base_lr` and `last_epoch`."""

    def __init__(self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False) -> None:
        self.base_lr = self.last_lr = checked_number("learning_rate", learning_rate)
        self.last_epoch, self.verbose = checked_count("last_epoch", last_epoch, -1), verbose
        self.step()

    def __call__(self) -> float:
        """The present rate."""
        return self.last_lr

    def get_lr(self) -> float:
        """The rate for `last_epoch`."""
        raise NotImplementedError(f"{type(self).__name__} defines no get_lr")

    def step(self, epoch: int | None = None) -> None:
        """Moves on to the next epoch, or to the one given."""
        self.last_epoch = self.last_epoch + 1 if epoch is None else checked_count("epoch", epoch, 0)
        self.last_lr = self.get_lr()
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} gives a rate of {self.last_lr}")

    def state_dict(self) -> dict[str, Any]:
        """How far the schedule has come. Its arguments are not part of that."""
        return {"last_epoch": self.last_epoch, "last_lr": self.last_lr}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes on from what `state_dict` gave. If that is no scheduler's state, nothing changes."""
        check_state(state_dict)
        epoch = checked_count("last_epoch", state_dict.get("last_epoch"), 0)
        self.last_epoch, self.last_lr = epoch, checked_number("last_lr", state_dict.get("last_lr"))


def _rising(name: str, epochs: Sequence[int]) -> list[int]:
    if not all(map(operator.lt, epochs, epochs[1:])):
        raise InputError(f"{name!r} must rise, not be {epochs!r}")
    return list(epochs)


class ExponentialDecay(LRScheduler):
    """learning_rate * gamma ** epoch"""

    def __init__(
        self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.gamma = checked_number("gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma**self.last_epoch


class StepDecay(LRScheduler):
    """The rate is multiplied by `gamma` every `step_size` epochs."""

    def __init__(
        self,
        learning_rate: float,
        step_size: int,
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.step_size, self.gamma = checked_count("step_size", step_size, 1), checked_number("gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** (self.last_epoch // self.step_size)


class MultiStepDecay(LRScheduler):
    """The rate is multiplied by `gamma` at each of the `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.milestones, self.gamma = _rising("milestones", milestones), checked_number("gamma", gamma)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect.bisect(self.milestones, self.last_epoch)


class PiecewiseDecay(LRScheduler):
    """The first of `values`, and the next one from each of the `boundaries` on."""

    def __init__(
        self, boundaries: Sequence[int], values: Sequence[float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        if len(values) <= len(boundaries):
            raise InputError(f"{len(boundaries)} boundaries need one more value, not {len(values)} values")
        self.boundaries, self.values = (
            _rising("boundaries", boundaries),
            [checked_number("values", v) for v in values],
        )
        super().__init__(values[0], last_epoch, verbose)

    def get_lr(self) -> float:
        passed = bisect.bisect(self.boundaries, self.last_epoch)
        return self.values[passed if passed < len(self.boundaries) else -1]


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` in `decay_steps`, in a straight line if `power` is 1. With `cycle`, again."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.decay_steps, self.end_lr = (
            checked_count("decay_steps", decay_steps, 1),
            checked_number("end_lr", end_lr),
        )
        self.power, self.cycle = checked_number("power", power), cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycles = max(1, math.ceil(self.last_epoch / self.decay_steps)) if self.cycle else 1
        left = max(0.0, 1 - self.last_epoch / (self.decay_steps * cycles))
        return (self.base_lr - self.end_lr) * math.pow(left, self.power) + self.end_lr


class CosineAnnealingDecay(LRScheduler):
    """Falls to `eta_min` in `T_max` epochs along half a cosine, and then rises along the other half."""

    def __init__(
        self,
        learning_rate: float,
        T_max: int,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.T_max, self.eta_min = checked_count("T_max", T_max, 1), checked_number("eta_min", eta_min)
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        share = (1 + math.cos(math.pi * self.last_epoch / self.T_max)) / 2
        return self.eta_min + (self.base_lr - self.eta_min) * share


class LambdaDecay(LRScheduler):
    """learning_rate * lr_lambda(epoch)"""

    def __init__(
        self,
        learning_rate: float,
        lr_lambda: Callable[[int], float],
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class LinearWarmup(LRScheduler):
    """A straight line from `start_lr` to `end_lr`, and after it a fixed rate or another scheduler."""

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        is_scheduler = isinstance(learning_rate, LRScheduler)
        self.learning_rate = learning_rate if is_scheduler else checked_number("learning_rate", learning_rate)
        self.warmup_steps = checked_count("warmup_steps", warmup_steps, 1)
        self.start_lr, self.end_lr = checked_number("start_lr", start_lr), checked_number("end_lr", end_lr)
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return self.start_lr + (self.end_lr - self.start_lr) * self.last_epoch / self.warmup_steps
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        # The other scheduler's epoch follows from this one's, so it needs no state of its own.
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()
