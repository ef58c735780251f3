"""Converting a segment's scores at every offset to a likelihood ratio.

Against another voice the mean score is Gaussian about `chance_mean`, with a variance inversely
proportional to the duration of speech. Against the speaker's own voice it is higher at one unknown
offset, by an amount that varies between clips.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from forensix.utils.arrays import Array, FloatArray
from forensix_dubbing.analyzers.synchrony.matching import (
    MAX_OFFSET_STEPS,
    OFFSETS_SECONDS,
    MatchScores,
)

_NOISE_OFFSETS = np.s_[:, MAX_OFFSET_STEPS - 25 : MAX_OFFSET_STEPS + 26]  # within 0.5 s
_MIN_RELATIVE_DEVIATION = 0.15  # no sample can show that every clip matches equally well
_DEVIATION_PER_MEDIAN = 1.4826  # of the absolute value of a centred Gaussian
_KNOWN_OFFSET_SIGMA_SECONDS = 0.03
_OFFSET_CHANGE_PROBABILITY = 0.001


def _build_offset_prior() -> FloatArray:
    """Mix a Gaussian of 0.15 s, a uniform density within 1.3 s, and one over all offsets."""
    components: list[tuple[float, Array]] = [
        (0.7, np.exp(-0.5 * (OFFSETS_SECONDS / 0.15) ** 2)),
        (0.28, np.abs(OFFSETS_SECONDS) <= 1.3),
        (0.02, np.ones_like(OFFSETS_SECONDS)),
    ]
    densities = [weight * shape / shape.sum() for weight, shape in components]
    return np.asarray(np.log(np.sum(densities, axis=0)))


OFFSET_LOG_PRIOR = _build_offset_prior()


def build_local_prior(offsets_seconds: Sequence[float]) -> FloatArray:
    """Return the log prior for a face that matches at `offsets_seconds` elsewhere in its shot."""
    distances = np.subtract.outer(OFFSETS_SECONDS, offsets_seconds) / _KNOWN_OFFSET_SIGMA_SECONDS
    density = np.exp(-0.5 * distances**2).sum(axis=1)
    unchanged = (1 - _OFFSET_CHANGE_PROBABILITY) * density / density.sum()
    return np.asarray(np.log(unchanged + _OFFSET_CHANGE_PROBABILITY * np.exp(OFFSET_LOG_PRIOR)))


class Calibration(msgspec.Struct, frozen=True):
    """The score model. The field names in `msgspec.field` are the keys of a model card."""

    chance_mean: float = msgspec.field(name="chance")
    noise_deviation: float = msgspec.field(name="noise")
    """The standard deviation of the mean score over one second."""
    match_mean: float = msgspec.field(name="match")
    """Above `chance_mean`."""
    match_deviation: float = msgspec.field(name="spread")
    max_log10_lr: float = msgspec.field(name="limit")
    """The largest magnitude that the calibration data can support."""

    def adapt_noise(self, pooled: MatchScores) -> Calibration:
        """Raise `noise_deviation` to that of `pooled`, nearly all of which must be mismatches.

        Rhythmic or repetitive speech matches by chance more often than the calibration data do.
        """
        selected = pooled.seconds >= pooled.seconds.max() / 2
        seconds = pooled.seconds[selected]
        residuals = (pooled.totals[selected] - self.chance_mean * seconds) / np.sqrt(seconds)
        deviation = _DEVIATION_PER_MEDIAN * float(np.median(np.abs(residuals)))
        return msgspec.structs.replace(self, noise_deviation=max(deviation, self.noise_deviation))

    def compute_log_odds(self, pooled: MatchScores) -> FloatArray:
        """Return the log likelihood ratio of a match at each offset against no match."""
        mean, deviation, variance = self.match_mean, self.match_deviation, self.noise_deviation**2
        excess = (pooled.totals - self.chance_mean * pooled.seconds) / variance
        precision = pooled.seconds / variance
        inflation = 1 + precision * deviation**2
        gain = 2 * mean * excess + (deviation * excess) ** 2 * (excess > 0)
        return np.asarray(((gain - precision * mean**2) / inflation - np.log(inflation)) / 2)

    def compute_log10_lr(
        self, pooled: MatchScores, log_prior: FloatArray = OFFSET_LOG_PRIOR
    ) -> FloatArray:
        """Return the unclipped log10 likelihood ratio for another voice, over all offsets."""
        log_odds = np.logaddexp.reduce(self.compute_log_odds(pooled) + log_prior, axis=-1)
        return np.asarray(-log_odds / np.log(10))

    def compute_cell_log_odds(self, scores: MatchScores) -> FloatArray:
        """Return log odds that are additive over cells, for a match slightly weaker than usual."""
        level = max(self.match_mean - self.match_deviation / 2, self.match_mean / 2)
        excess = scores.totals - (self.chance_mean + level / 2) * scores.seconds
        return excess * np.float32(level / self.noise_deviation**2)


def fit_calibration(
    genuine: Sequence[MatchScores], swapped: Sequence[MatchScores], clip_count: int
) -> Calibration:
    """Fit by maximum likelihood to pooled segments of speakers that the matcher never saw."""
    from scipy.optimize import minimize

    positives, negatives = _stack_scores(genuine), _stack_scores(swapped)
    totals, seconds = negatives.totals[_NOISE_OFFSETS], negatives.seconds[_NOISE_OFFSETS]
    chance = float(totals.sum() / seconds.sum())
    noise = float(np.sqrt(((totals - chance * seconds) ** 2).sum() / seconds.sum()))

    def build_calibration(log_parameters: FloatArray) -> Calibration:
        mean, deviation = (noise * np.exp(log_parameters)).tolist()
        deviation = max(deviation, _MIN_RELATIVE_DEVIATION * mean)
        return Calibration(chance, noise, mean, deviation, float(np.log10(clip_count + 1)))

    optimum = minimize(
        lambda x: build_calibration(x).compute_log10_lr(positives).sum(), [0, -1], method="Powell"
    )
    return build_calibration(optimum.x)


def _stack_scores(scores: Sequence[MatchScores]) -> MatchScores:
    return MatchScores(np.array([s.totals for s in scores]), np.array([s.seconds for s in scores]))
