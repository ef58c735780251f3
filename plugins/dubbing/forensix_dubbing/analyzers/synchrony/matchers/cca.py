"""Canonical correlation analysis: the directions in which lips and voice vary together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from forensix.utils.arrays import Array, FloatArray
from forensix_dubbing.analyzers.synchrony.matching import CELL_STEPS, OFFSETS_SECONDS
from forensix_dubbing.analyzers.synchrony.pairs import Pair, compute_pair_weights
from forensix_dubbing.features.time_series import (
    STEP_RATE_HZ,
    normalize_power,
    project_lags,
    smooth_series,
    stack_lags,
)
from forensix_dubbing.kernels.reference import correlate_cells

ARRAY_NAMES = ("lip_axes", "voice_axes", "lip_lags", "voice_lags", "leading_power")
_LIP_LAGS, _VOICE_LAGS = (-7, -4, -2, 0, 2, 4, 7), (-3, 0, 3)  # steps
_LIP_PRINCIPAL_COMPONENTS, _VOICE_PRINCIPAL_COMPONENTS = 72, 192
_COMPONENT_COUNT = 16
_RIDGE = 0.2  # relative to the mean variance
_GAIN_SIGMA_STEPS, _WEIGHT_SIGMA_STEPS = 10, 20
_LEADING_COMPONENT_COUNT = 4  # they tell talking lips from other motion best
_NOISE_POWER, _MAX_WEIGHT = 0.15, 1.5
_TRAINING_STRIDE_STEPS = 2  # adjacent steps are interpolated from the same frames
_ALIGNMENT_ITERATIONS = 2
_MAX_ALIGNMENT_SECONDS = 0.3


@dataclass(frozen=True)
class CcaMatcher:
    lip_axes: FloatArray
    voice_axes: FloatArray
    """(lags * features, components)."""
    lip_lags: Sequence[int] = (-2, 0, 2)
    voice_lags: Sequence[int] = (-2, 2)
    """In steps. The defaults are those of bundles that store none."""
    leading_power: float = 0.0
    """The mean variance of the leading components in training; 0 weights all steps alike."""
    kernel: Callable[..., FloatArray] = correlate_cells
    voice_delay_steps: int = 0
    """Added to every offset, to move its zero away from the median training clip."""
    max_search_steps: int = 3600 * STEP_RATE_HZ

    @property
    def is_weighted(self) -> bool:
        return bool(self.leading_power)

    def project_lips(self, lips: FloatArray) -> FloatArray:
        projected = project_lags(lips, self.lip_lags, self.lip_axes)
        leading = projected[:, :_LEADING_COMPONENT_COUNT]
        return self._append_weights(projected, leading / np.sqrt(self.leading_power or 1))

    def project_voice(self, voice: FloatArray) -> FloatArray:
        lags = [lag - self.voice_delay_steps for lag in self.voice_lags]
        projected = project_lags(voice, lags, self.voice_axes)
        return self._append_weights(projected, projected)

    def get_weights(self, features: FloatArray) -> FloatArray:
        return np.ascontiguousarray(features[:, -1])

    def score_cells(self, voice: FloatArray, lips: FloatArray, seconds: FloatArray) -> FloatArray:
        voice, lips = (np.ascontiguousarray(each[:, :-1]) for each in (voice, lips))
        return self.kernel(voice, lips, CELL_STEPS) / (STEP_RATE_HZ * int(voice.shape[1]))

    @property
    def arrays(self) -> Mapping[str, Array]:
        return {name: np.asarray(getattr(self, name)) for name in ARRAY_NAMES}

    def _append_weights(self, projected: FloatArray, reference: FloatArray) -> FloatArray:
        """Return (steps, components + 1): `projected` at the power of its weight, and the weight.

        The input features have constant power, so the power of `reference` is the share that
        resembles speech: 1 in training. Noise, a still or covered mouth and music lie elsewhere.
        The expected correlation is proportional to the square root of that share above its floor.
        """
        weights = np.ones((len(projected), 1), np.float32)
        if self.is_weighted:
            power = smooth_series((reference**2).mean(axis=1, keepdims=True), _WEIGHT_SIGMA_STEPS)
            weights = np.clip((power - _NOISE_POWER) / (1 - _NOISE_POWER), 0, _MAX_WEIGHT)
        scaled = normalize_power(projected, _GAIN_SIGMA_STEPS) * np.sqrt(weights)
        return np.hstack([scaled, weights])


def fit_matcher(pairs: Sequence[Pair]) -> CcaMatcher:
    """Fit a ridge CCA to principal components, weighting each axis by its correlation."""
    weights = compute_pair_weights(pairs)
    lip_basis, voice_basis = (
        np.linalg.eigh(compute_covariance(blocks, weights))[1][:, -count:].astype(np.float32)
        for blocks, count in [
            ((_select_steps(p.lips, p) for p in pairs), _LIP_PRINCIPAL_COMPONENTS),
            ((_select_steps(p.voice, p) for p in pairs), _VOICE_PRINCIPAL_COMPONENTS),
        ]
    )
    blocks = (_stack_features(pair, lip_basis, voice_basis) for pair in pairs)
    covariance, lip_width = compute_covariance(blocks, weights), len(_LIP_LAGS) * lip_basis.shape[1]
    *axes, correlations = compute_canonical_axes(covariance, lip_width, _COMPONENT_COUNT)
    scales = correlations / np.sqrt(np.mean(correlations**2))
    lip_axes, voice_axes = (
        np.vstack(
            basis @ (each * scales).reshape(-1, basis.shape[1], len(scales)), dtype=np.float32
        )
        for basis, each in zip((lip_basis, voice_basis), axes, strict=True)
    )
    leading_power = float(np.mean(scales[:_LEADING_COMPONENT_COUNT] ** 2))
    return CcaMatcher(lip_axes, voice_axes, _LIP_LAGS, _VOICE_LAGS, leading_power)


def align_pairs(pairs: Sequence[Pair]) -> list[Pair]:
    """Estimate each genuine pair's `offset_steps`, taking the median pair as synchronous."""
    is_near = np.abs(OFFSETS_SECONDS) <= _MAX_ALIGNMENT_SECONDS
    weights = compute_pair_weights(pairs) * [pair.speech_seconds for pair in pairs]
    for _ in range(_ALIGNMENT_ITERATIONS):
        matcher = fit_matcher(pairs)
        scores = (pair.project_features(matcher).compute_scores(matcher) for pair in pairs)
        offsets = np.argmax([each.pool_cells().totals[is_near] for each in scores], axis=1)
        offsets -= int(np.quantile(offsets, 0.5, weights=weights, method="inverted_cdf"))
        pairs = [replace(p, offset_steps=int(o)) for p, o in zip(pairs, offsets, strict=True)]
    return list(pairs)


def compute_covariance(blocks: Iterable[FloatArray], weights: Iterable[float]) -> FloatArray:
    """Return the weighted covariance of zero-mean (samples, columns) blocks."""
    total, sample_count = np.zeros((1, 1)), 0.0
    for block, weight in zip(blocks, weights, strict=True):
        total = total + weight * (block.T @ block)
        sample_count += weight * len(block)
    return total / sample_count


def compute_canonical_axes(
    covariance: FloatArray, split_index: int, component_count: int
) -> list[FloatArray]:
    """Return unit-variance axes for the columns before and after `split_index`, and their
    correlations: (split_index, count), (columns - split_index, count) and (count,).
    """
    marginals = covariance[:split_index, :split_index], covariance[split_index:, split_index:]
    first, second = map(_compute_whitening, marginals)
    cross = first.T @ covariance[:split_index, split_index:] @ second
    left, correlations, right = np.linalg.svd(cross, full_matrices=False)
    axes = first @ left[:, :component_count], second @ right[:component_count].T
    scaled = [a / np.sqrt(np.diag(a.T @ m @ a)) for a, m in zip(axes, marginals, strict=True)]
    return [*scaled, correlations[:component_count]]


def _stack_features(pair: Pair, lip_basis: FloatArray, voice_basis: FloatArray) -> FloatArray:
    lips = stack_lags(pair.aligned_lips @ lip_basis, _LIP_LAGS)
    return _select_steps(np.hstack([lips, stack_lags(pair.voice @ voice_basis, _VOICE_LAGS)]), pair)


def _select_steps(series: FloatArray, pair: Pair) -> FloatArray:
    return np.asarray(series[np.flatnonzero(pair.is_speech)[::_TRAINING_STRIDE_STEPS]])


def _compute_whitening(covariance: FloatArray) -> FloatArray:
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes / np.sqrt(variances + _RIDGE * variances.mean()))
