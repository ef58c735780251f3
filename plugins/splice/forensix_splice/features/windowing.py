"""Overlapping windows over a stream, so that memory does not grow with its length."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from forensix.utils.arrays import Array


@dataclass(frozen=True)
class Window:
    values: Array
    """Time is the first axis."""
    start: int
    """The index of the first value in the stream."""
    core: range
    """The indices into `values` that belong to no other window's core."""


class Windower:
    """Cuts a stream into cores of `core_size` values, each with `margin` values on either side."""

    def __init__(self, core_size: int, margin: int) -> None:
        self._core_size, self._margin = core_size, margin
        self._pending: list[Array] = []
        self._pending_count = 0
        self._start = 0
        self._core_start = 0  # relative to `_start`

    def push_values(self, values: Array) -> Iterator[Window]:
        self._pending.append(values)
        self._pending_count += len(values)
        while (
            self._pending_count >= (core_stop := self._core_start + self._core_size) + self._margin
        ):
            joined = np.concatenate(self._pending)
            core = range(self._core_start, core_stop)
            yield Window(joined[: core_stop + self._margin], self._start, core)
            consumed = core_stop - self._margin
            self._pending, self._pending_count = [joined[consumed:]], len(joined) - consumed
            self._start, self._core_start = self._start + consumed, self._margin

    def flush_windows(self) -> Iterator[Window]:
        if self._pending_count > self._core_start:
            core = range(self._core_start, self._pending_count)
            yield Window(np.concatenate(self._pending), self._start, core)
