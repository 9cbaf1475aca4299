"""Samples whose packets are still on their way, so that a DataLoader's worker need not wait for them.

A worker hands each batch to a queue, whose own thread pickles it. A pending batch is completed there, while the worker
already asks for the packets of the next one. Any code that looks at it earlier completes it then.
"""

from collections.abc import Callable, Iterator, MutableMapping, Sequence
from functools import cached_property
from typing import Any

from torch._utils import ExceptionWrapper
from torch.utils.data._utils.collate import collate, default_collate_fn_map


class Pending(MutableMapping[str, Any]):
    """It stands for the dict that `complete` returns."""

    def __init__(self, complete: Callable[[], dict[str, Any]]) -> None:
        self._complete = complete

    @cached_property
    def completed(self) -> dict[str, Any]:
        return self._complete()

    def __getitem__(self, key: str) -> Any:
        return self.completed[key]

    def __setitem__(self, key: str, value: Any) -> None:
        self.completed[key] = value

    def __delitem__(self, key: str) -> None:
        del self.completed[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.completed)

    def __len__(self) -> int:
        return len(self.completed)

    def __or__(self, other: Any) -> dict[str, Any]:
        return {**self, **other}

    def copy(self) -> dict[str, Any]:
        return self.completed.copy()

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return _same, (self.completed,)
        except Exception:  # The queue's thread would drop the batch, and the trainer would wait for it for ever.
            return ExceptionWrapper(where="in a DataLoader worker process").reraise, ()  # type: ignore[no-untyped-call]


def _same(value: Any) -> Any:
    return value


def _collate(batch: Sequence[Pending], *, collate_fn_map: Any = None) -> Pending:
    return Pending(lambda: collate([each.completed for each in batch], collate_fn_map=collate_fn_map))


default_collate_fn_map[Pending] = _collate
