"""A series of grid frequencies that a recording is compared with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.analyzers.dating.clock import Clock

MAX_STEP_SECONDS = 60
IDENTITY_CLOCK = Clock([0], [0])


@dataclass(frozen=True, eq=False)
class Reference:
    path: Path
    deviations: Array
    """Hz from nominal in each second, with NaN in gaps."""
    nominal: int | None
    """None for a log of deviations, which may be of either kind of grid."""
    step: float = 1.0
    """Seconds between the values that were measured."""
    clock: Clock | None = None
    notes: tuple[str, ...] = ()
    sha256: str | None = None
    timeline: Clock = IDENTITY_CLOCK
    """Seconds from the first row. Positions run behind them where a long gap was shortened."""

    @cached_property
    def value_count(self) -> int:
        """The number of seconds that have a value."""
        return int(np.count_nonzero(np.isfinite(self.deviations)))


def extend_references(references: Sequence[Reference], seconds: int) -> list[Reference]:
    """Append `seconds` of the following logs to each log, for a recording that spans files."""
    spans = {r: _get_span(r.clock, len(r.deviations)) for r in references if r.clock}
    dated, extended = sorted(spans, key=spans.__getitem__), {}
    for rank, first in enumerate(dated):
        pieces, end = [first.deviations], spans[first][1]
        for later in dated[rank + 1 :]:
            gap, needed = round(spans[later][0] - end), round(spans[first][1] + seconds - end)
            if gap >= needed or needed <= 0:
                break
            if gap >= 0 and _have_same_format(first, later):
                pieces += [np.full(gap, np.nan, np.float32), later.deviations[: needed - gap]]
                end += gap + len(pieces[-1])
        if len(pieces) > 1:
            extended[first] = replace(first, deviations=np.concatenate(pieces))
    return [extended.get(item, item) for item in references]


def _get_span(clock: Clock, length: int) -> tuple[float, float]:
    return clock.get_reading(0), clock.get_reading(length - 1) + 1


def _have_same_format(first: Reference, later: Reference) -> bool:
    assert first.clock
    assert later.clock
    return (first.step, first.clock.zone) == (later.step, later.clock.zone)
