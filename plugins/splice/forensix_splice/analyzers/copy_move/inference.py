"""Telling copied audio from the loops of music, ring tones and comfort noise."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from forensix.utils.formatting import format_time
from forensix_splice.analyzers.copy_move.extraction import RepeatFeatures
from forensix_splice.features.traces import Trace

# The correlation of strength 1. A sample in a mix reaches the lower ones too, so those apply only
# where the codec itself keeps a copy from matching better.
_CORRELATION, _LOSSY_CORRELATION, _SPEECH_CODEC_CORRELATION = 0.8, 0.6, 0.42
_LOSSLESS_PREFIXES = ("pcm", "flac", "alac")
_SPEECH_CODECS = ("opus", "speex", "amr_nb", "amr_wb", "gsm", "gsm_ms")
_MAX_LOOP_REPEATS = 10  # among more, a weak match is probably another one of them
_MIN_SECONDS = 0.42  # shorter matches stay weak: audio buffers and comfort noise repeat too
_NEIGHBOURHOOD_SECONDS = 30
_MAX_NEIGHBOURS = 2  # other repeats nearby; more are a pattern
_LAG_TOLERANCE_SECONDS = 0.002
_MAX_LAG_MULTIPLE = 16


def list_traces(repeats: Sequence[RepeatFeatures], codec: str | None) -> list[Trace]:
    """Return each isolated repeat, and one remark for all those that belong to loops."""
    is_loop = _classify_loops(repeats)
    threshold = (
        _CORRELATION if is_loop.sum() > _MAX_LOOP_REPEATS else _choose_threshold(codec or "")
    )
    traces = [_describe_copy(repeat, threshold) for repeat in compress(repeats, ~is_loop)]
    if loops := list(compress(repeats, is_loop)):
        text = (
            "Audio repeats many times or at regular intervals, as music, ring tones and comfort "
            "noise do. This is not counted as an edit."
        )
        start = min(each["start"] - each["lag"] for each in loops)
        traces.append(Trace("audio_loop", "Loop", text, start, max(each["end"] for each in loops)))
    return traces


def _choose_threshold(codec: str) -> float:
    if codec in _SPEECH_CODECS:
        return _SPEECH_CODEC_CORRELATION
    return _CORRELATION if codec.startswith(_LOSSLESS_PREFIXES) else _LOSSY_CORRELATION


def _classify_loops(repeats: Sequence[RepeatFeatures]) -> NDArray[np.bool_]:
    lags = np.array([repeat["lag"] for repeat in repeats])
    later = np.array([repeat["start"] for repeat in repeats])
    occurrences = np.array([later, later - lags])
    is_loop = np.array([repeat["is_periodic"] for repeat in repeats], bool)
    for index in np.flatnonzero(~is_loop):
        distances = abs(occurrences[:, index, None, None] - occurrences).min(axis=(0, 1))
        # A copy that a louder sound interrupts is found as several repeats of one lag.
        others = (distances < _NEIGHBOURHOOD_SECONDS) & (
            abs(lags - lags[index]) > _LAG_TOLERANCE_SECONDS
        )
        is_loop[index] = others.sum() > _MAX_NEIGHBOURS or any(
            _share_period(lags[index], lag) for lag in lags[others]
        )
    return is_loop


def _share_period(first_lag: float, second_lag: float) -> bool:
    """Whether both lags are small multiples of one period."""
    shorter, longer = sorted((first_lag, second_lag))
    periods = longer / np.arange(2, _MAX_LAG_MULTIPLE + 1)
    errors = abs(shorter - periods * np.round(shorter / periods))
    return bool(errors.min() < _LAG_TOLERANCE_SECONDS)


def _describe_copy(repeat: RepeatFeatures, threshold: float) -> Trace:
    start, end = repeat["start"], repeat["end"]
    text = (
        f"These {end - start:.1f} s repeat the audio from {format_time(start - repeat['lag'])}, "
        f"background noise included (correlation {repeat['correlation']:.2f}): consistent with a "
        "copy. Either occurrence may be the source."
    )
    strength = repeat["correlation"] / threshold
    if end - start < _MIN_SECONDS:
        strength = min(strength, (end - start) / _MIN_SECONDS)
    return Trace("audio_copy", "Copy", text, start, end, strength)
