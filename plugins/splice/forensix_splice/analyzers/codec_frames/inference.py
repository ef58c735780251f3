"""From frame grids to traces."""

from math import log

from forensix_splice.analyzers.codec_frames.extraction import CodecFrameFeatures, GridShift
from forensix_splice.analyzers.codec_frames.transforms import TRANSFORMS
from forensix_splice.features.traces import Trace

_SHIFT_SCORE = 4.7  # standard score of strength 1
_SHORT_SECONDS, _SCORE_PER_LOG_LENGTH = 30, 0.35  # longer audio has more chances of a false alarm
_CODEC_SCORE = 12.0  # standard score from which an earlier codec is named
# Other codecs' artifacts in empty bands imitate many faint grids. Among those, both scores double.
_MAX_FAINT_SCORE, _MAX_FAINT_SEGMENTS, _NEIGHBOURHOOD_SECONDS = 15.0, 4, 15
_VORBIS_STEP = 64  # samples; short blocks move the grid of untouched Vorbis audio by multiples


def list_traces(features: CodecFrameFeatures, seconds: float) -> list[Trace]:
    """Return each shift of a frame grid in `seconds` of audio, and a remark per earlier codec."""
    threshold = _SHIFT_SCORE + _SCORE_PER_LOG_LENGTH * log(max(seconds / _SHORT_SECONDS, 1))
    traces = [
        _describe_shift(shift, threshold * _get_clutter_factor(features, shift["time"]))
        for shift in features["shifts"]
        if not _is_block_switch(shift) and not _is_reappearance(shift, features)
    ]
    for codec in list_earlier_codecs(features):
        segments = [each for each in features["segments"] if each["codec"] == codec]
        text = (
            f"The audio has a frame grid consistent with an earlier {get_codec_name(codec)} "
            "encoding. Saving it again does not show that its content was changed."
        )
        start, end = segments[0]["start"], segments[-1]["end"]
        traces.append(Trace("earlier_codec", get_codec_name(codec), text, start, end))
    return traces


def list_earlier_codecs(features: CodecFrameFeatures) -> list[str]:
    """Return the codecs whose frame grid is clear."""
    codecs = {
        each["codec"]
        for each in features["segments"]
        if each["score"] >= _CODEC_SCORE * _get_clutter_factor(features, each["start"])
    }
    if "vorbis" in codecs:  # its brief segments are too faint to tell from AAC
        codecs.discard("aac")
    return sorted(codecs - {features["unmasked_codec"] or ""})


def get_codec_name(codec: str) -> str:
    return "Vorbis" if codec == "vorbis" else codec.upper()


def _get_clutter_factor(features: CodecFrameFeatures, time: float) -> int:
    """Return 2 if many faint segments lie around `time`, else 1."""
    faint_count = sum(
        each["score"] < _MAX_FAINT_SCORE and abs(each["start"] - time) < _NEIGHBOURHOOD_SECONDS
        for each in features["segments"]
    )
    return 2 if faint_count > _MAX_FAINT_SEGMENTS else 1


def _is_block_switch(shift: GridShift) -> bool:
    before, after = shift["offsets"]
    is_whole_steps = shift["codecs"] == ["aac", "aac"] and (before - after) % _VORBIS_STEP == 0
    return is_whole_steps or "vorbis" in shift["codecs"]


def _is_reappearance(shift: GridShift, features: CodecFrameFeatures) -> bool:
    """Whether `shift` is the onset of a grid that was seen before, and then was too faint."""
    return shift["is_onset"] and any(
        each["offset"] == shift["offsets"][1] and each["end"] < shift["earliest"]
        for each in features["segments"]
    )


def _describe_shift(shift: GridShift, threshold: float) -> Trace:
    before, after = shift["codecs"]
    if before == after:
        size = TRANSFORMS[before].size
        removed = (shift["offsets"][0] - shift["offsets"][1]) % size
        text = (
            f"The frame grid of an earlier {before.upper()} encoding shifts by {removed} samples, "
            f"modulo {size}: consistent with audio removed or inserted here."
        )
    else:
        text = (
            f"The audio was {before.upper()} before this time and {after.upper()} after it: "
            "consistent with two recordings joined."
        )
    strength = shift["score"] / threshold
    time = shift["time"]  # the most likely one, at the centre of the span
    radius = max(time - shift["earliest"], shift["latest"] - time)
    return Trace("grid_shift", "Cut", text, max(time - radius, 0), time + radius, strength)
