"""Estimating where a dubbed segment meets the matched speech beside it.

Viterbi decoding assigns only cells with speech, and divides weak evidence arbitrarily. The
posterior median of the change point also allows for pauses, and has the least expected error.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.matching import CELL_SECONDS, OFFSETS_SECONDS
from forensix_dubbing.analyzers.synchrony.score_grid import ScoreGrid
from forensix_dubbing.analyzers.synchrony.segmentation import Segment
from forensix_dubbing.features.time_series import IndexArray

_MAX_SHIFT_CELLS = 20
_EVIDENCE_SCALE = 0.25  # the segments were selected for these scores, which overstates them


def locate_dubbing(
    segments: Sequence[Segment], grid: ScoreGrid, calibration: Calibration
) -> list[Segment]:
    """Return `segments`, which are in order of time, with `bounds` where dubbing meets a match."""
    located = list(segments)
    indices = [i for i, each in enumerate(segments) if each.kind != "voice_over"]
    for first, second in pairwise(indices):
        earlier, later = segments[first], segments[second]
        gap_cells = later.cells[0] - earlier.cells[-1]
        if {earlier.kind, later.kind} != {"matched", "dubbed"} or gap_cells > _MAX_SHIFT_CELLS:
            continue
        # Neither segment can lose more than half of its cells, so its bounds stay in order.
        start = max(earlier.cells[len(earlier.cells) // 2] + 1, later.cells[0] - _MAX_SHIFT_CELLS)
        stop = min(later.cells[(len(later.cells) - 1) // 2], earlier.cells[-1] + _MAX_SHIFT_CELLS)
        cells = np.arange(start, stop)
        if earlier.kind == "matched":
            cell = start + _count_matched_cells(cells, earlier, grid, calibration)
        else:
            cell = stop - _count_matched_cells(cells[::-1], later, grid, calibration)
        time = round(float(cell) * CELL_SECONDS, 2)
        located[first] = replace(located[first], bounds=(located[first].spans[0][0], time))
        located[second] = replace(later, bounds=(time, later.spans[-1][1]))
    return located


def _count_matched_cells(
    cells: IndexArray, matched: Segment, grid: ScoreGrid, calibration: Calibration
) -> int:
    """Return how many of `cells`, which lead away from `matched`, still belong to it."""
    rows = np.searchsorted(grid.cells, cells).clip(max=len(grid.cells) - 1)
    offset_index = np.abs(OFFSETS_SECONDS - (matched.offset_seconds or 0)).argmin()
    log_odds = calibration.compute_cell_log_odds(grid.scores[rows])[..., offset_index]
    is_own = np.isin(grid.face_index[rows], matched.face_indices)
    own_log_odds = np.where(is_own, log_odds, -np.inf).max(axis=1)
    evidence = np.where(is_own.any(axis=1) & (grid.cells[rows] == cells), own_log_odds, 0)
    totals = _EVIDENCE_SCALE * np.r_[0, evidence.cumsum()]
    posterior = np.exp(totals - totals.max()).cumsum()
    return int(np.searchsorted(posterior, posterior[-1] / 2))
