"""The real recordings of the splice benchmarks, and their split by source.

`splice_recordings.csv` names git blobs in public repositories. The benchmarks expect each one as
EVERYDAY/splice/<first 12 digits of the blob><ext>.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from forensix.media import Media

SPLITS = DEVELOPMENT, TEST = ("development", "test")
AUDIO_POPULATIONS = ("voice_memo", "voice_note", "phone_call", "environment", "room")
FILMED_POPULATIONS = ("camera", "fixed_camera", "dashcam", "messenger", "talking_face")
UNEDITED_POPULATIONS = (*AUDIO_POPULATIONS, "conference_call", *FILMED_POPULATIONS)
"""Published, generated and screen videos may hold real edits."""

# Messengers carry what their users filmed. Other platforms carry videos of unknown history.
_MESSENGERS = ("whatsapp", "wechat", "discord", "snapchat")
_VIDEO_POPULATIONS = {
    "camera": "camera",
    "device_export": "camera",
    "platform": "published",
    "screen": "screen",
    "generator": "generated",
}
_MAX_VIDEO_SECONDS = 200


@dataclass(frozen=True)
class Recording:
    path: Path
    population: str
    group: str
    """The repository, or the call or upload where one repository holds many sources."""
    codec: str
    duration: float


def list_recordings(data: Path, everyday: Path, split: str) -> list[Recording]:
    """Return the recordings of `split`. No source is in both splits."""
    listed = [
        _build_recording(row, everyday / "splice", row["population"], row["group"])
        for row in _read_rows(Path(__file__).with_name("splice_recordings.csv"))
        if row["split"] == split
    ]
    if split == TEST:
        return [*listed, *_list_shared_clips(data)]
    return [*_list_everyday_recordings(data, everyday), *listed]


def limit_per_group(recordings: Iterable[Recording], count: int) -> Iterator[Recording]:
    """Yield the first `count` recordings of each source."""
    seen = Counter()
    for recording in recordings:
        seen[recording.group] += 1
        if seen[recording.group] <= count:
            yield recording


def draw_trials(recordings: Iterable[Recording], count: int) -> Iterator[Recording]:
    """Yield `count` recordings, from each source in turn; those of a small source recur."""
    groups = {}
    for recording in recordings:
        groups.setdefault(recording.group, []).append(recording)
    for trial in range(count):
        turn, index = divmod(trial, len(groups))
        members = list(groups.values())[index]
        yield members[turn % len(members)]


def _list_everyday_recordings(data: Path, everyday: Path) -> Iterator[Recording]:
    """Yield all but editors' output, test fixtures and the few longest videos."""
    for row in _read_rows(data / "everyday" / "audio.csv"):
        yield _build_recording(row, everyday / "audio", row["kind"], row["group"])
    for row in _read_rows(data / "everyday" / "videos.csv"):
        is_messenger = row["label"] in _MESSENGERS
        if population := "messenger" if is_messenger else _VIDEO_POPULATIONS.get(row["kind"]):
            video = _build_recording(row, everyday / "videos", population, row["repo"])
            if video.duration <= _MAX_VIDEO_SECONDS and video.path.exists():
                yield video


def _list_shared_clips(data: Path) -> Iterator[Recording]:
    """Yield the whole videos among the data of camera_model and provenance."""
    for directory in (data / "camera", data / "provenance"):
        for row in _read_rows(directory / "manifest.csv"):
            if row["file"].startswith("clips/") and "_cut" not in row["file"]:
                platform = row.get("label")
                copy = "messenger" if platform in _MESSENGERS else "published"
                path, population = directory / row["file"], copy if platform else "camera"
                media = Media(path)
                yield Recording(path, population, row["group"], media.video.codec, media.duration)


def _build_recording(
    row: dict[str, str], directory: Path, population: str, group: str
) -> Recording:
    path = directory / (row["blob"][:12] + row["ext"])
    return Recording(path, population, group, row["codec"], float(row["duration_s"] or 0))


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
