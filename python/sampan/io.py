"""Data sets and batches of their samples, under Paddle's names and with its arguments."""

import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from . import ops
from ._eager._arrays import describe
from ._eager._checks import checked_count
from ._eager._tensor import Tensor, tensor
from ._errors import InputError

__all__ = ["DataLoader", "Dataset", "TensorDataset"]


class Dataset:
    """The base of data sets. A subclass defines `__getitem__`, which gives one sample, and `__len__`."""

    def __getitem__(self, idx: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} defines no __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} defines no __len__")


class TensorDataset(Dataset):
    """Tensors or arrays of one length. A sample has one row of each."""

    def __init__(self, tensors: Sequence[Any]) -> None:
        lengths = [len(each) for each in tensors]
        if len(set(lengths)) != 1:
            raise InputError(f"TensorDataset needs tensors of one length, not of {lengths}")
        self.tensors = tensors

    def __getitem__(self, idx: int) -> tuple[Any, ...]:
        return tuple(each[idx] for each in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


def _stacked(samples: Sequence[Any]) -> Any:
    """A batch with the fields of one sample, each stacked along a new first axis."""
    first = samples[0]
    if isinstance(first, Tensor):
        return ops.stack(samples).detach()
    if isinstance(first, np.ndarray | np.generic | numbers.Number) and not isinstance(first, str | bytes):
        if len(shapes := {np.shape(sample) for sample in samples}) > 1:
            raise InputError(f"a batch's samples have the shapes {sorted(shapes)}; pad them in a collate_fn")
        return np.stack(samples)
    if isinstance(first, str | bytes):
        return list(samples)
    if isinstance(first, Mapping):
        return {key: _stacked([sample[key] for sample in samples]) for key in first}
    if isinstance(first, Sequence):
        if len(lengths := {len(sample) for sample in samples}) > 1:
            raise InputError(f"a batch's samples have {sorted(lengths)} fields; pad them in a collate_fn")
        return [_stacked(field) for field in zip(*samples, strict=True)]
    raise InputError(
        f"a sample holds tensors, arrays, numbers, strings, lists and dicts, not {describe(first)}"
    )


def _with_tensors(batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return {key: _with_tensors(field) for key, field in batch.items()}
    if isinstance(batch, list | tuple):
        return [_with_tensors(field) for field in batch]
    return tensor(batch) if isinstance(batch, np.ndarray) else batch


class DataLoader:
    """The batches of a data set, as tensors. Each pass over it, or over the result of a call, is one epoch.

    `collate_fn` makes a batch from a list of samples; by default their fields are stacked. As in Paddle,
    `numpy.random.seed` makes the shuffling repeatable. The calling thread reads all samples, whatever
    `num_workers` says.
    """

    def __init__(
        self,
        dataset: Dataset | Sequence[Any],
        *,
        batch_size: int = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        num_workers: int = 0,
    ) -> None:
        checked_count("num_workers", num_workers, 0)
        self.dataset, self.batch_size = dataset, checked_count("batch_size", batch_size, 1)
        self._shuffle, self._drop_last, self._collate = shuffle, drop_last, collate_fn or _stacked

    def __len__(self) -> int:
        whole, rest = divmod(len(self.dataset), self.batch_size)
        return whole + (rest > 0 and not self._drop_last)

    def __iter__(self) -> Iterator[Any]:
        count, size = len(self.dataset), self.batch_size
        order = np.random.permutation(count).tolist() if self._shuffle else range(count)
        for start in range(0, len(self) * size, size):
            yield _with_tensors(self._collate([self.dataset[i] for i in order[start : start + size]]))

    def __call__(self) -> Iterator[Any]:
        return iter(self)
