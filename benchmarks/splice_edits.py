"""Simulated edits of real recordings, for the splice benchmarks."""

from itertools import takewhile
from pathlib import Path

import av
import numpy as np

from forensix.media import FrameNeed, Media, Needs, SoundNeed, read_media
from forensix.media.writing import write_media
from splice_data import Recording

CLIP_SECONDS, MAX_SOURCE_SECONDS = 9, 120
VIDEO_SECONDS, VIDEO_LONG_SIDE, MAX_FPS = 6, 384, 30
VIDEO_ENCODERS = {
    "x264": (".mp4", "libx264", {"crf": "23", "preset": "veryfast"}),
    "x265": (".mp4", "libx265", {"preset": "ultrafast", "x265-params": "log-level=0:pools=none"}),
    "VP9": (".webm", "libvpx-vp9", {"crf": "36", "b": "0", "deadline": "realtime", "speed": "7"}),
}


def read_start(recording: Recording, seconds: float):
    """Return the first `seconds` of audio (channels, samples), and its rate."""

    def take_blocks(blocks):
        return list(takewhile(lambda block: block.start < seconds, blocks))

    blocks = read_media(Media(recording.path), Needs(sound=SoundNeed()), take_blocks)
    run = blocks[max(index for index, block in enumerate(blocks) if block.after) :]
    return np.hstack([block.samples for block in run]), run[0].rate


def read_clip(recording: Recording, rng):
    """Return up to `CLIP_SECONDS` of audio from a random start, and its rate."""
    samples, rate = read_start(recording, MAX_SOURCE_SECONDS)
    length = min(CLIP_SECONDS * rate, samples.shape[1] - rate // 10)
    start = rng.integers(samples.shape[1] - length)
    return samples[:, start : start + length].copy(), rate


def delete_audio(samples, rate, rng):
    """Remove 0.3-1.5 s from the middle 60%. Returns the result and the time of the join."""
    length = round(rng.uniform(0.3, 1.5) * rate)
    start = round(rng.uniform(0.2, 0.8) * (samples.shape[1] - length))
    return np.delete(samples, np.s_[start : start + length], axis=1), start / rate


def copy_audio(samples, rate, rng):
    """Overwrite 0.5-1 s with audio from elsewhere. The time is the start of the later one."""
    length = round(rng.uniform(0.5, 1) * rate)
    source = target = 0
    while abs(source - target) < length:
        source, target = rng.integers(samples.shape[1] - length, size=2)
    edited = samples.copy()
    edited[:, target : target + length] = samples[:, source : source + length]
    return edited, max(source, target) / rate


def silence_audio(samples, rate, rng):
    """Overwrite 0.3-1 s in the middle 60% with zeros."""
    length = round(rng.uniform(0.3, 1) * rate)
    start = round(rng.uniform(0.2, 0.8) * (samples.shape[1] - length))
    edited = samples.copy()
    edited[:, start : start + length] = 0
    return edited, start / rate


def read_video_source(recording: Recording, rng) -> tuple[list[np.ndarray], int]:
    """Return up to `VIDEO_SECONDS` from a random start as reduced RGB frames, and their rate.

    The rate is constant: like an editor, this repeats and drops frames by their timestamps.
    """
    media = Media(recording.path)
    order = media.packets.presentation_order
    order = order[~media.packets.hidden[order]]
    times = media.packets.time[order]
    source_fps = 1 / np.median(np.diff(times))
    fps = round(source_fps / max(round(source_fps / MAX_FPS), 1))
    start = rng.choice(times[times <= max(times[-1] - VIDEO_SECONDS, times[0])])
    ticks = np.arange(start, times[-1], 1 / fps)[: VIDEO_SECONDS * fps] + 0.5 / source_fps
    numbers = order[np.searchsorted(times, ticks) - 1].tolist()

    def reduce_frames(frames):
        images = ((frame.number, frame.display_rgb(VIDEO_LONG_SIDE)) for frame in frames)
        return {
            n: each[: len(each) // 8 * 8, : each.shape[1] // 8 * 8].copy() for n, each in images
        }

    images = read_media(media, Needs(FrameNeed(set(numbers))), reduce_frames)
    return [images[number] for number in numbers if number in images], fps


def measure_motion(frames: list[np.ndarray]) -> float:
    """Return the median over `frames` of the mean absolute change of luma, at 64x36."""
    pictures = (av.VideoFrame.from_ndarray(frame, "rgb24") for frame in frames)
    luma = [each.reformat(64, 36, "gray", interpolation="AREA").to_ndarray() for each in pictures]
    return float(np.median(abs(np.diff(np.array(luma, float), axis=0)).mean(axis=(1, 2))))


def edit_frame_order(edit: str, count: int, fps: int, rng) -> tuple[list[int], range, float]:
    """Return each frame's source index after the `edit`, the affected indices, and its time.

    A freeze is inserted or replaces frames, at random.
    """
    indices, margin = list(range(count)), fps // 2
    length = round(rng.uniform(0.5, 1.5) * fps) if edit == "removal" else fps
    start = int(rng.integers(margin, count - length - margin))
    stop = start + length
    order, shown_at = {
        "removal": (indices[:start] + indices[stop:], start),
        "loop": (indices[:stop] + indices[start:], stop),
        "freeze": (
            indices[:start] + length * [start] + indices[rng.choice([start, stop]) :],
            start,
        ),
    }[edit]
    return order, range(start, stop), shown_at / fps


def encode_video(frames, fps, encoder: str, stem: Path) -> Path:
    suffix, codec, options = VIDEO_ENCODERS[encoder]
    path = stem.with_suffix(suffix)
    return write_media(path, frames=frames, fps=fps, video_codec=codec, video_options=options)
