"""Telling edits of the frame sequence from shot cuts, still scenes and periodic motion."""

from collections.abc import Sequence

import numpy as np

from forensix.utils.formatting import format_time
from forensix_splice.analyzers.video_frames.extraction import VideoFeatures
from forensix_splice.analyzers.video_frames.freezes import Freeze
from forensix_splice.analyzers.video_frames.jumps import Jump
from forensix_splice.analyzers.video_frames.loops import Loop
from forensix_splice.features.traces import MIN_LISTED_STRENGTH, Trace

# Each of these is the value of strength 1.
_JUMP_LOG_ODDS = 2.2
_FREEZE_CONTRAST = 8.0
# Cosine, sharpness and seam ratio of a loop. The more exact the match, the fainter the seam may be.
_LOOP_CRITERIA = ((0.8, 1.5, 3.5), (0.87, 1.5, 1.9), (0.78, 5.0, 1.4), (0.95, 6.0, 1.1))

# A conveyor belt or a long still scene matches itself often. Only a sharp match counts there.
_MAX_LOOP_MATCHES, _CLUTTER_SHARPNESS = 10, 4.0
_LOG_ODDS_PER_STRENGTH = 8.0
# A long video has more chances of a false alarm, so the threshold of a jump rises with its length.
_SHORT_VIDEO_FRAMES, _LOG_ODDS_PER_LOG_LENGTH = 300, 0.5
_RIVAL_RANK, _RIVAL_MARGIN = 2, 2.0  # an insertion makes two jumps, so one other does not count
_MAX_INTERVAL_RATIO = 1.5  # beyond it, the timestamps declare the missing frames
_MAX_SHOT_CUT_CORRELATION, _MIN_SHOT_CUT_SUDDENNESS, _MIN_SHOT_CUT_LEVELS = 0.5, 2.5, 8.0
_MIN_REMOVAL_CORRELATION = 0.15
_MAX_FROZEN_LEVELS = 0.045  # per frame; sensor noise changes a real scene more
_MAX_NOISE_LEVELS, _KEY_FRAME_REACH = 0.5, 5  # per frame in a still scene; frames
_MIN_STILL_SCENE_SECONDS = 0.8  # of a freeze there
_MAX_ENTRY_SUDDENNESS = 2.5  # a held frame continues the frames before it
_MAX_FREEZES, _NEIGHBOURHOOD_SECONDS = 2, 15  # more are slides, animation or a stalling call
_MAX_FILMED_FLATNESS, _GRAPHICS_STRENGTH = 0.13, 0.9
_SAME_TIME_SECONDS = 0.25
_MAX_ILLUSTRATED = 4


def list_traces(video: VideoFeatures) -> list[Trace]:
    """Return loops, freezes, the jumps that those do not explain, and remarks."""
    freezes = [each for each in video["freezes"] if not _is_rate_control(each, video)]
    sequences = [*_list_loops(video["loops"]), *_list_freezes(freezes)]
    explained = [
        time for each in sequences if each.strength >= 1 for time in (each.start, each.end)
    ]
    jumps = _list_jumps(video["jumps"], len(video["times"]))
    return [*sequences, *(each for each in jumps if not _is_near(each.end, explained))]


def list_frame_numbers(video: VideoFeatures) -> list[int]:
    """Return the frames that illustrate the strongest traces."""
    traces = sorted(list_traces(video), key=lambda trace: -trace.strength)[:_MAX_ILLUSTRATED]
    listed = [trace for trace in traces if trace.strength >= MIN_LISTED_STRENGTH]
    return [number for trace in listed for _, number in trace.frame_numbers]


def _get_span(measured: Jump | Freeze) -> tuple[float, float]:
    start, end = measured["times"]
    return start, end


def _caption_frames(measured: Jump | Freeze | Loop, *names: str) -> tuple[tuple[str, int], ...]:
    rows = zip(names, measured["times"], measured["numbers"], strict=True)
    return tuple((f"{name}, {time:.2f} s", number) for name, time, number in rows)


def _is_near(time: float, others: Sequence[float]) -> bool:
    return any(abs(time - other) <= _SAME_TIME_SECONDS for other in others)


def _discount_graphics(trace: Trace, measured: Jump | Freeze | Loop) -> Trace:
    """Keep a trace weak in a picture that no camera filmed."""
    if measured["flatness"] <= _MAX_FILMED_FLATNESS:
        return trace
    text = f"{trace.text} The picture has flat areas, like an animation, a slide or a screen."
    return trace._replace(text=text, strength=min(trace.strength, _GRAPHICS_STRENGTH))


def _changes_picture(jump: Jump) -> bool:
    return (
        jump["correlation"] < _MAX_SHOT_CUT_CORRELATION and jump["motion"] >= _MIN_SHOT_CUT_LEVELS
    )


def _list_jumps(jumps: Sequence[Jump], frame_count: int) -> list[Trace]:
    """Return removals within a shot, and a remark for each shot cut.

    A removal during a fast movement changes the whole picture too. It counts only in a video
    that has no other such change.
    """
    length_factor = max(frame_count / _SHORT_VIDEO_FRAMES, 1)
    threshold = _JUMP_LOG_ODDS + _LOG_ODDS_PER_LOG_LENGTH * float(np.log(length_factor))
    cuts = [j for j in jumps if _changes_picture(j) and j["suddenness"] >= _MIN_SHOT_CUT_SUDDENNESS]
    times = np.array([jump["times"][1] for jump in jumps])
    log_odds = np.array([jump["log_odds"] for jump in jumps])
    traces = []
    for index, jump in enumerate(jumps):
        is_rival = abs(times - times[index]) < _NEIGHBOURHOOD_SECONDS
        is_rival[index] = False
        rivals = np.sort(np.r_[np.full(_RIVAL_RANK, -np.inf), log_odds[is_rival]])
        excess = jump["log_odds"] - max(threshold, float(rivals[-_RIVAL_RANK]) + _RIVAL_MARGIN)
        is_unrelated = jump["correlation"] < _MIN_REMOVAL_CORRELATION
        is_montage = any(cut is not jump for cut in cuts)
        if _changes_picture(jump) and (excess < 0 or is_unrelated or is_montage):
            if jump["suddenness"] >= _MIN_SHOT_CUT_SUDDENNESS:
                traces.append(_describe_shot_cut(jump))
        elif jump["interval_ratio"] <= _MAX_INTERVAL_RATIO:
            traces.append(_describe_jump(jump, max(1 + excess / _LOG_ODDS_PER_STRENGTH, 0)))
    return traces


def _describe_shot_cut(jump: Jump) -> Trace:
    text = "The picture changes to another shot. An ordinary cut is not counted as an edit."
    return Trace("shot_cut", "Shot", text, *_get_span(jump))


def _describe_jump(jump: Jump, strength: float) -> Trace:
    text = (
        "Within one shot, the picture changes by more than the motion of the frames around it "
        "explains, and the timestamps show no gap: consistent with frames removed or inserted."
    )
    frames = _caption_frames(jump, "Before", "After")
    trace = Trace("frame_jump", "Jump", text, *_get_span(jump), strength, frames)
    return _discount_graphics(trace, jump)


def _is_rate_control(freeze: Freeze, video: VideoFeatures) -> bool:
    """Whether a still scene merely lost its noise, as an encoder saves bits for a moment."""
    index = int(np.searchsorted(video["times"], freeze["times"][0]))
    is_after_key_frame = ord("I") in video["types"][: index + 2][-_KEY_FRAME_REACH:]
    is_still_scene = freeze["level"] * freeze["edge_contrast"] < _MAX_NOISE_LEVELS
    start, end = _get_span(freeze)
    return is_still_scene and (is_after_key_frame or end - start < _MIN_STILL_SCENE_SECONDS)


def _list_freezes(freezes: Sequence[Freeze]) -> list[Trace]:
    frozen = [each for each in freezes if each["level"] <= _MAX_FROZEN_LEVELS]
    traces, frequent = [], []
    for freeze in frozen:
        start, end = _get_span(freeze)
        if (
            sum(abs(each["times"][0] - start) < _NEIGHBOURHOOD_SECONDS for each in frozen)
            > _MAX_FREEZES
        ):
            frequent.append(freeze)
        elif freeze["entry_suddenness"] <= _MAX_ENTRY_SUDDENNESS:  # else it is a slide or a title
            text = (
                f"The picture stands still for {end - start:.1f} s, without the noise and motion "
                "of the other frames: consistent with a repeated frame. A stalled camera or "
                "connection leaves the same trace."
            )
            strength = min(freeze["edge_contrast"], freeze["calm_contrast"]) / _FREEZE_CONTRAST
            frames = _caption_frames(freeze, "Held", "After")
            trace = Trace("frozen_frames", "Freeze", text, start, end, strength, frames)
            traces.append(_discount_graphics(trace, freeze))
    if frequent:
        text = (
            f"The picture stands still {len(frequent)} times, as in a screen recording, an "
            "animation or a stalling call. This is not counted as an edit."
        )
        traces.append(
            Trace("still_frames", "Still", text, frequent[0]["times"][0], frequent[-1]["times"][1])
        )
    return traces


def _list_loops(loops: Sequence[Loop]) -> list[Trace]:
    """Return the strongest match of each repeated segment."""
    kept: list[Trace] = []
    min_sharpness = _CLUTTER_SHARPNESS if len(loops) > _MAX_LOOP_MATCHES else 0
    traces = (_describe_loop(each) for each in loops if each["sharpness"] >= min_sharpness)
    for trace in sorted(traces, key=lambda each: -each.strength):
        if not any(trace.start < other.end and other.start < trace.end for other in kept):
            kept.append(trace)
    return kept


def _describe_loop(loop: Loop) -> Trace:
    """Periodic motion also repeats, but less exactly and without a seam."""
    strength = max(
        min(
            (1 - cosine) / max(1 - loop["cosine"], 1e-3),
            loop["sharpness"] / sharpness,
            loop["seam_ratio"] / seam_ratio,
        )
        for cosine, sharpness, seam_ratio in _LOOP_CRITERIA
    )
    source, start = loop["times"]
    text = (
        f"These {loop['duration']:.1f} s repeat the frames from {format_time(source)}, and the "
        "motion breaks at a seam: consistent with a duplicated or looped sequence."
    )
    frames = _caption_frames(loop, "First occurrence", "Second occurrence")
    trace = Trace("frame_loop", "Loop", text, start, start + loop["duration"], strength, frames)
    return _discount_graphics(trace, loop)
