"""The grid frequency for each second of a recording."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from forensix.errors import MediaError
from forensix.media import AudioBlock, Media, Needs, SoundNeed, read_media
from forensix.utils.arrays import Array
from forensix_enf.features.baseband import SAMPLE_RATE
from forensix_enf.features.hum_detection import MIN_MAINS_LOG_ODDS, NOMINAL_FREQUENCIES
from forensix_enf.features.observations import HumObservation, observe_hum
from forensix_enf.features.windows import WindowReader

MAX_ERROR_HZ = 0.02  # a value this uncertain says nothing about the grid


class Track(NamedTuple):
    """One value for each second from 0, with NaN where there is no hum."""

    time: Array
    """The middle of the second."""
    hz: Array
    error: Array
    """Standard error in Hz."""
    nominal: int | None

    @classmethod
    def from_features(cls, features: Mapping[str, Any]) -> Track:
        hz = features["hz"]
        return cls(np.arange(len(hz)) + 0.5, hz, features["error"], features["nominal"])

    def to_csv(self) -> str:
        rows = (
            f"{time:.1f},{hz:.5f},{error:.5f}\n" if math.isfinite(hz) else f"{time:.1f},,\n"
            for time, hz, error in np.column_stack([self.time, self.hz, self.error]).tolist()
        )
        return "time_s,frequency_hz,error_hz\n" + "".join(rows)


class WindowSeries(NamedTuple):
    """The values that are kept of one window."""

    nominal: int
    mains_log_odds: float
    seconds: Array
    """The indices of the seconds that the window owns."""
    values: dict[str, Array]
    """By name, one value for each of `seconds`."""


def read_track(path: Path, nominals: Sequence[int] = NOMINAL_FREQUENCIES) -> Track:
    """Decode the file's audio and estimate its track."""
    try:
        media = Media(path)
        if not media.audio:
            raise MediaError("it has no audio")
        reader: Any = partial(estimate_track, nominals=nominals)
        track: Track = read_media(media, Needs(sound=SoundNeed(SAMPLE_RATE)), reader)
    except MediaError as error:
        raise MediaError(f"{path}: {error}") from error
    return track


def estimate_track(
    blocks: Iterable[AudioBlock], nominals: Sequence[int] = NOMINAL_FREQUENCIES
) -> Track:
    """Estimate the track of `blocks` at `SAMPLE_RATE`, in bounded memory."""
    reader = WindowReader(blocks)
    series = [sample_frequency(each) for each in observe_hum(reader, nominals)]
    nominal = select_nominal(series, reader)
    hz, error = (concatenate_series(series, nominal, reader.end, key) for key in ("hz", "error"))
    return Track.from_features({"hz": hz, "error": error, "nominal": nominal})


def sample_frequency(observation: HumObservation) -> WindowSeries:
    """Return `hz` and its standard `error` for each second that the window owns."""
    window, track = observation.window, observation.phase_track
    seconds = np.arange(np.ceil(window.owned_start - 0.5), window.owned_end - 0.5).astype(int)
    offset, error = (
        np.interp(seconds + 0.5 - window.start, track.times, values)
        for values in (track.offset, track.error)
    )
    offset[error > MAX_ERROR_HZ] = error[error > MAX_ERROR_HZ] = np.nan
    nominal = observation.hum.nominal
    values = {"hz": nominal + offset, "error": error}
    return WindowSeries(nominal, observation.mains_log_odds, seconds, values)


def select_nominal(series: Sequence[WindowSeries], reader: WindowReader) -> int | None:
    """Return the best-supported nominal frequency, corrected for the number of windows searched."""
    totals: defaultdict[int, float] = defaultdict(float)
    for each in series:
        totals[each.nominal] += each.mains_log_odds
    best = max(totals, key=totals.__getitem__, default=None)
    if best is None or totals[best] < MIN_MAINS_LOG_ODDS + np.log(reader.window_count):
        return None
    return best


def concatenate_series(
    series: Sequence[WindowSeries], nominal: int | None, duration: float, name: str
) -> Array:
    """Return the values `name` for each second of `duration`, NaN without hum at `nominal`."""
    values = np.full(max(int(np.ceil(duration - 0.5)), 0), np.nan)
    for each in series:
        if each.nominal == nominal:
            values[each.seconds] = each.values[name]
    return values
