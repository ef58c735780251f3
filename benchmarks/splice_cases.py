"""The labelled files of one split: untouched recordings, and simulated edits and copies of them.

Simulated files are written to a cache directory once, and so are all features. Delete its
subdirectory `features` after changing their extraction.
"""

import hashlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import soxr

from caching import load_cached
from forensix.dataset import Example
from forensix.engine.runner import Detector
from forensix.media import Media, read_audio
from forensix.training.cache import store_features
from forensix.training.datasets.platforms import PLATFORMS, simulate_copy
from forensix_splice.methods import LABELS
from splice_data import (
    AUDIO_POPULATIONS,
    FILMED_POPULATIONS,
    TEST,
    Recording,
    draw_trials,
    limit_per_group,
    list_recordings,
)
from splice_edits import (
    MAX_FPS,
    VIDEO_ENCODERS,
    copy_audio,
    delete_audio,
    edit_frame_order,
    encode_video,
    measure_motion,
    read_clip,
    read_start,
    read_video_source,
    silence_audio,
)
from splice_encoders import AUDIO_ENCODERS

_TEST_TRIALS, _CALIBRATION_TRIALS = 60, 10
_MIN_AUDIO_SECONDS, _MIN_VIDEO_SECONDS = 5, 2.9
_WHOLE_MEMO_SECONDS, _MAX_COPIED_SECONDS, _MAX_CALIBRATION_SECONDS = 30, 5.5, 12
_MIN_MOTION_LEVELS = 0.5  # per frame, at 64x36: the definition of a shot with motion
_AAC_ENCODERS = ["FFmpeg AAC 128k", "FFmpeg AAC 64k", "VisualOn AAC 128k", "VisualOn AAC 64k"]
_AUDIO_EDITS = {
    "deletion in an AAC memo": (delete_audio, ["WAV", *_AAC_ENCODERS]),
    "copy-move": (copy_audio, ["WAV", "FFmpeg AAC 64k", "Opus 16k"]),
    "inserted silence": (silence_audio, ["FFmpeg AAC 64k"]),
}


@dataclass(frozen=True)
class Case:
    path: str
    condition: str
    group: str
    is_simulated: bool = True
    edit_time: float | None = None
    """None in an untouched file."""


def generate_cases(data: Path, everyday: Path, split: str, cache: Path) -> Iterator[Case]:
    """Yield the simulated cases, then the untouched ones. A calibration needs fewer of both."""
    recordings = list_recordings(data, everyday, split)
    audio = [each for each in recordings if each.duration >= _MIN_AUDIO_SECONDS]
    memos = [each for each in audio if each.population == "voice_memo" and each.codec == "aac"]
    filmed = [each for each in recordings if each.population in FILMED_POPULATIONS]
    sources = {
        _edit_video: [each for each in filmed if each.duration >= _MIN_VIDEO_SECONDS],
        _edit_memo: memos,
        _edit_whole_memo: memos,
        _edit_mp3: [each for each in audio if each.codec == "mp3"],
        _edit_memo_as_mp3: memos,
    }
    trial_count = _TEST_TRIALS if split == TEST else _CALIBRATION_TRIALS
    trials = {simulate: draw_trials(each, trial_count) for simulate, each in sources.items()}
    trials[_copy_video] = islice(limit_per_group(filter(_is_copied_whole, filmed), 6), trial_count)
    for simulate, drawn in trials.items():
        for trial, recording in enumerate(drawn):
            name = f"{split}{simulate.__name__}_{trial}"
            yield from _simulate_once(simulate, recording, cache / name)
    if split != TEST:
        populations = *AUDIO_POPULATIONS, *FILMED_POPULATIONS
        short = (each for each in recordings if each.duration < _MAX_CALIBRATION_SECONDS)
        recordings = limit_per_group((r for r in short if r.population in populations), 2)
    for recording in recordings:
        yield Case(str(recording.path), recording.population, recording.group, False)


def load_example(detector: Detector, case: Case, cache: Path) -> Example:
    """Extract a case's features, unless `cache` has them."""
    key = hashlib.sha256(case.path.encode()).hexdigest()
    stored = cache / "features" / key
    if not stored.exists():
        store_features(stored, detector.extract_features(Media(case.path)))
    label = LABELS[case.edit_time is not None]
    return Example(Path(case.path), label, case.group, sha256=key, stored=stored)


def _simulate_once(simulate, recording: Recording, directory: Path) -> list[Case]:
    directory.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(zlib.crc32(directory.name.encode()))
    return load_cached(directory / "cases", lambda: list(simulate(recording, directory, rng)))


def _save_audio(samples, rate, time, edit, encoder, recording, directory) -> Case:
    stem = directory / str(len(list(directory.iterdir())))
    path = AUDIO_ENCODERS[encoder](samples, rate, stem)
    return Case(str(path), f"{edit}, saved as {encoder}", recording.group, edit_time=time)


def _edit_memo(recording: Recording, directory: Path, rng) -> Iterator[Case]:
    samples, rate = read_clip(recording, rng)
    for name, (edit, encoders) in _AUDIO_EDITS.items():
        edited, time = edit(samples, rate, rng)
        for encoder in encoders:
            yield _save_audio(edited, rate, time, name, encoder, recording, directory)
    case = _save_audio(samples, rate, None, "", rng.choice([*AUDIO_ENCODERS]), recording, directory)
    yield Case(case.path, "voice_memo, saved again", recording.group)


def _edit_whole_memo(recording: Recording, directory: Path, rng) -> Iterator[Case]:
    """Keep the start, so that a second AAC encoding may fall on the frames of the first."""
    samples, rate = read_start(recording, _WHOLE_MEMO_SECONDS)
    edited, time = delete_audio(samples, rate, rng)
    name = "deletion in an AAC memo whose start is kept"
    yield _save_audio(edited, rate, time, name, "FFmpeg AAC 128k", recording, directory)


def _edit_mp3(recording: Recording, directory: Path, rng) -> Iterator[Case]:
    samples, rate = read_clip(recording, rng)
    edited, time = delete_audio(samples, rate, rng)
    yield _save_audio(edited, rate, time, "deletion in a real MP3", "WAV", recording, directory)


def _edit_memo_as_mp3(recording: Recording, directory: Path, rng) -> Iterator[Case]:
    """Resample the memo first, which erases its AAC frame grid."""
    samples, rate = read_clip(recording, rng)
    new_rate = 44100 if rate == 48000 else 48000
    resampled = soxr.resample(samples.T, rate, new_rate).T
    block = read_audio(AUDIO_ENCODERS["LAME 128k"](resampled, new_rate, directory / "mp3"))
    edited, time = delete_audio(block.samples, block.rate, rng)
    name = "deletion in a LAME 128k MP3"
    yield _save_audio(edited, block.rate, time, name, "WAV", recording, directory)


def _edit_video(recording: Recording, directory: Path, rng) -> Iterator[Case]:
    frames, fps = read_video_source(recording, rng)
    path = encode_video(frames, fps, rng.choice([*VIDEO_ENCODERS]), directory / "unedited")
    yield Case(str(path), "video, reduced and re-encoded", recording.group)
    for index, edit in enumerate(("removal", "removal", "loop", "freeze")):
        order, affected, time = edit_frame_order(edit, len(frames), fps, rng)
        encoder = rng.choice([*VIDEO_ENCODERS])
        path = encode_video([frames[each] for each in order], fps, encoder, directory / str(index))
        is_moving = measure_motion([frames[each] for each in affected]) >= _MIN_MOTION_LEVELS
        shot = "a shot with motion" if is_moving else "a nearly still shot"
        yield Case(str(path), f"{edit} in {shot}, saved as {encoder}", recording.group, True, time)


def _is_copied_whole(recording: Recording) -> bool:
    """Whether `simulate_copy` keeps every frame. Of a longer video it joins excerpts."""
    return (
        recording.duration < _MAX_COPIED_SECONDS and Media(recording.path).video.rate < MAX_FPS + 1
    )


def _copy_video(recording: Recording, directory: Path, rng) -> Iterator[Case]:
    path = simulate_copy(Media(recording.path), rng.choice(list(PLATFORMS)), directory / "copy.mp4")
    yield Case(str(path), "video, platform copy", recording.group)
