"""The losses as layers."""

from typing import Any

from .. import ops
from .._eager._tensor import Tensor
from ._basic import Applies
from ._layer import Layer


class _Loss(Applies):
    def forward(self, input: Tensor, label: Tensor) -> Any:  # type: ignore[override]
        return self._function(input, label, *self._options)


class CrossEntropyLoss(_Loss):
    """`ops.cross_entropy`."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        soft_label: bool = False,
        axis: int = -1,
        use_softmax: bool = True,
        label_smoothing: float = 0.0,
        name: str | None = None,
    ) -> None:
        self._bind(
            ops.cross_entropy, weight, ignore_index, reduction, soft_label, axis, use_softmax, label_smoothing
        )


class NLLLoss(_Loss):
    """`ops.nll_loss`."""

    def __init__(
        self,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        name: str | None = None,
    ) -> None:
        self._bind(ops.nll_loss, weight, ignore_index, reduction)


class MSELoss(_Loss):
    """`ops.mse_loss`."""

    def __init__(self, reduction: str = "mean") -> None:
        self._bind(ops.mse_loss, reduction)


class L1Loss(_Loss):
    """`ops.l1_loss`."""

    def __init__(self, reduction: str = "mean", name: str | None = None) -> None:
        self._bind(ops.l1_loss, reduction)


class SmoothL1Loss(_Loss):
    """`ops.smooth_l1_loss`."""

    def __init__(
        self, reduction: str = "mean", delta: float = 1.0, is_huber: bool = True, name: str | None = None
    ) -> None:
        self._bind(ops.smooth_l1_loss, reduction, delta, is_huber)


class BCELoss(_Loss):
    """`ops.binary_cross_entropy`."""

    def __init__(
        self, weight: Tensor | None = None, reduction: str = "mean", name: str | None = None
    ) -> None:
        self._bind(ops.binary_cross_entropy, weight, reduction)


class BCEWithLogitsLoss(_Loss):
    """`ops.binary_cross_entropy_with_logits`."""

    def __init__(
        self,
        weight: Tensor | None = None,
        reduction: str = "mean",
        pos_weight: Tensor | None = None,
        name: str | None = None,
    ) -> None:
        self._bind(ops.binary_cross_entropy_with_logits, weight, reduction, pos_weight)

    def forward(self, logit: Tensor, label: Tensor) -> Any:  # type: ignore[override]
        return super().forward(logit, label)


class CTCLoss(Layer):
    """`ops.ctc_loss`."""

    def __init__(self, blank: int = 0, reduction: str = "mean") -> None:
        self.blank, self.reduction = blank, reduction

    def forward(
        self,
        log_probs: Tensor,
        labels: Tensor,
        input_lengths: Tensor,
        label_lengths: Tensor,
        norm_by_times: bool = False,
    ) -> Tensor:
        return ops.ctc_loss(
            log_probs, labels, input_lengths, label_lengths, self.blank, self.reduction, norm_by_times
        )
