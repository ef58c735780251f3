"""Proposing frame grids, by a score for every offset from a few window positions.

Moving a frame by a few samples mainly rotates each bin's phase, in proportion to its frequency.
One FFT across the bins therefore scores all offsets around a window position.
"""

from math import gcd

import numpy as np

from forensix.utils.arrays import Array, FloatArray
from forensix_splice.analyzers.codec_frames.transforms import (
    SIDE_LOBE_SAMPLES,
    Grid,
    Transform,
    taper_edges,
    weigh_bins,
)
from forensix_splice.kernels.reference import BLOCK_FRAMES, HARMONIC_COUNT, SumPhaseHarmonics

_SPAN_BLOCKS = (2, 4, 8, 16, 32, 64, 128)  # lengths of the segments over which scores are summed
_MAX_BLOCK_SCORE = 4.0  # standard scores; a click aligns all phases in one block
_MAX_GRIDS = 12
_MIN_SCORE, _MIN_FAINT_SCORE = 5.0, 2.5  # standard scores
_PEAK_RADIUS = 3  # samples
_MIN_DEVIATION = 15.0  # of a block's raw scores; about a tenth of that of full-band audio
_DEVIATION_PER_MEAN_ABSOLUTE = 1.25


def propose_grids(
    samples: FloatArray,
    transform: Transform,
    own_grid: Grid | None,
    stride: int,
    kernel: SumPhaseHarmonics,
    faint_count: int,
) -> list[Grid]:
    """Return the offsets that stand out in some segment, best first.

    `own_grid` belongs to the file's present encoding, and is left out. Only every
    `stride`-th frame is read. The first `faint_count` offsets may have a lower score.
    """
    hop = stride * transform.size
    block_count = (len(samples) - 3 * transform.size + hop) // (hop * BLOCK_FRAMES)
    if block_count < _SPAN_BLOCKS[0]:
        return []
    scores = _score_offsets(samples, transform, own_grid, hop, block_count, kernel)
    if own_grid and own_grid.transform is transform:
        lobes = (
            own_grid.offset + np.arange(-SIDE_LOBE_SAMPLES, SIDE_LOBE_SAMPLES + 1)
        ) % transform.size
        scores[:, lobes] = (scores[:, lobes] - scores[:, lobes[::-1]]) / 2**0.5
        scores[:, own_grid.offset % transform.short_size :: transform.short_size] = 0
    if own_grid:
        scores[:, _list_artifacts(own_grid, transform)] = 0
    deviation = _DEVIATION_PER_MEAN_ABSOLUTE * abs(scores).mean(axis=1, keepdims=True)
    scores /= np.maximum(deviation, _MIN_DEVIATION)
    # The compression is monotonic, so a strong peak still outranks its side lobes.
    scores = _MAX_BLOCK_SCORE * np.arcsinh(scores / _MAX_BLOCK_SCORE)
    sums = np.pad(scores.cumsum(axis=0), ((1, 0), (0, 0)))
    spans = {min(span, block_count) for span in _SPAN_BLOCKS}
    best = np.max([(sums[span:] - sums[:-span]).max(axis=0) / span**0.5 for span in spans], axis=0)
    grids: list[Grid] = []
    while len(grids) < _MAX_GRIDS:
        if best.max() < (_MIN_FAINT_SCORE if len(grids) < faint_count else _MIN_SCORE):
            break
        grids.append(Grid(transform, int(best.argmax())))
        best[_list_artifacts(grids[-1], transform)] = 0
    return grids


def _list_artifacts(grid: Grid, transform: Transform) -> Array:
    """Return the offsets of `transform` at which `grid` alone raises the score."""
    if grid.transform is transform:
        peak = np.arange(-_PEAK_RADIUS, _PEAK_RADIUS + 1)
        thirds = np.array([1, 2]) * transform.size // 3
        distances = np.r_[peak, transform.size // 2 + peak[1:-1], thirds, thirds + 1]
    else:
        common_period = gcd(grid.transform.size, transform.size)
        distances = np.arange(common_period // 2, transform.size, common_period)
    return np.asarray((grid.offset + distances) % transform.size)


def _score_offsets(
    samples: FloatArray,
    transform: Transform,
    own_grid: Grid | None,
    hop: int,
    block_count: int,
    kernel: SumPhaseHarmonics,
) -> FloatArray:
    """Return the excess of imaginary coefficients, shape (blocks, offsets)."""
    size, step = transform.size, transform.search_step
    window = taper_edges(transform.windows.mean(axis=0))  # close enough to each shape
    harmonics = np.arange(1, HARMONIC_COUNT + 1)[:, None]
    shifts = np.arange(-step // 2, step // 2)
    weights = ((-weigh_bins(size, own_grid) * transform.rotation**2) ** harmonics).astype(
        np.complex64
    )
    shift_phases = np.exp(1j * np.pi * harmonics * shifts / size).astype(np.complex64)
    scores = []
    for position in range(step // 2, size, step):
        sums = kernel(samples[position:], window, hop, block_count) * weights
        shifted = size * np.fft.ifft(sums)[:, harmonics - 1, 2 * harmonics * shifts % size]
        scores.append((shifted * shift_phases).real.sum(axis=1))
    return np.concatenate(scores, axis=1)
