"""The clips behind the dubbing model and its figures, their split, and their cached features."""

import argparse
import csv
import math
import tarfile
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from caching import load_cached
from forensix.engine.runner import Detector
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed, read_media
from forensix.testing import write_media
from forensix.utils.arrays import FloatArray
from forensix_dubbing.extraction import MAX_FRAME_RATE_HZ, extract_features
from forensix_dubbing.features.faces.regions import Image
from forensix_dubbing.features.recording import Recording
from forensix_dubbing.features.screening import thin_frames
from forensix_dubbing.features.speech.activity import load_activity_detector
from forensix_dubbing.features.speech.chunks import SpeechChunk, split_blocks
from forensix_dubbing.features.speech.encoding import encode_speech
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ
from forensix_dubbing.methods import SpeechEncoding, get_method

FILE_LIST = Path(__file__).with_name("dubbing_files.csv")  # further vlogs, and music
GRID = "GRID"
VLOGS = "First Impressions V2"
DEVELOPMENT_REPOSITORIES = ("TaoLiveAIGC/TBDub", "Academic-Hammer/talkingface-toolkit")
RECURRING_CORPORA = ("Chem", GRID)  # their speakers are in the development set too
MAX_SECONDS_LABORATORY, MAX_SECONDS_EVERYDAY, MAX_SECONDS_REGENERATED = 30, 12, 4.2


@dataclass(frozen=True)
class Clip:
    path: Path
    name: str
    label: str
    speaker: str
    repository: str
    corpus: str
    """For regenerated lips, the generator."""
    is_development: bool
    """Whether design choices and thresholds were made with this clip in view."""
    max_seconds: float
    cache_directory: Path
    is_blind: bool = False
    """Whether no result on this clip was seen before the design was final."""

    @property
    def is_training_clip(self) -> bool:
        """Clips with several speakers, a turned head or a small face are only tested."""
        is_hard = self.name.startswith("wild_") or "people" in self.corpus
        return self.label == "genuine" and not is_hard

    @cached_property
    def audio(self) -> tuple[float, FloatArray]:
        """The start time and the first channel's samples. Empty without an audio track."""
        media = Media(self.path)
        blocks = (
            read_media(media, Needs(sound=SoundNeed(SAMPLE_RATE_HZ)), list) if media.audio else []
        )
        samples = np.concatenate([np.zeros(0, np.float32), *(b.samples[0] for b in blocks)])
        return blocks[0].start if blocks else 0.0, samples[: int(self.max_seconds * SAMPLE_RATE_HZ)]

    def load_video_features(self, method: str | None = None) -> Recording:
        compute = partial(extract_video, self.path, self.max_seconds, method)
        return self.load_cached(get_method(method).lip_encoding, compute)

    def load_recording(self, method: str | None = None) -> Recording:
        encoding = get_method(method).speech_encoding
        speech = self.load_cached(encoding, lambda: extract_speech(*self.audio, encoding))
        return {**self.load_video_features(method), "speech": speech}

    def load_cached[T](self, kind: str, compute: Callable[[], T]) -> T:
        """Delete the cache directory after a change to feature extraction."""
        return load_cached(self.cache_directory / f"{self.name}.{kind}.pickle", compute)


def create_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the directory with dubbing/ and everyday/")
    parser.add_argument("scratch", type=Path, help="for unpacked archives and cached features")
    parser.add_argument("everyday", type=Path, help="the directory with the whole files in faces/")
    return parser


def list_clips(options: argparse.Namespace, max_grid_clips: int = 16) -> list[Clip]:
    """List all clips, with at most `max_grid_clips` of each GRID speaker."""
    cache_directory = options.scratch / "dubbing-features"
    cache_directory.mkdir(parents=True, exist_ok=True)
    clips, counts = [], Counter[str]()
    for clip in _list_laboratory_clips(options.data / "dubbing", options.scratch, cache_directory):
        counts[clip.speaker] += 1
        if clip.corpus != GRID or counts[clip.speaker] <= max_grid_clips:
            clips.append(clip)
    return [*clips, *_list_everyday_clips(options.data, options.everyday, cache_directory)]


def create_detector(method: str | None = None, **settings: object) -> Detector:
    overrides = {f"dubbing.{key}": value for key, value in settings.items()}
    return Detector.create("dubbing", overrides).with_method(method)


def read_frames[T](
    path: Path, max_seconds: float, reader: Callable[[Media, Iterator[Frame]], T]
) -> T:
    media = Media(path)
    numbers = media.packets.presentation_order
    numbers = numbers[media.packets.time[numbers] < max_seconds]
    need = FrameNeed(thin_frames(media, numbers, MAX_FRAME_RATE_HZ).tolist())
    return read_media(media, Needs(need), partial(reader, media))


def extract_video(path: Path, max_seconds: float, method: str | None = None) -> Recording:
    """Return the features of the start of a file, without speech."""
    reader = partial(extract_features, context=create_detector(method).context)
    return read_frames(path, max_seconds, reader)


def read_images(path: Path, max_seconds: float, max_side: int | None) -> tuple[list[Image], int]:
    """Return RGB frames with even sides, and their rounded frame rate."""

    def convert_frames(_: Media, decoded: Iterator[Frame]) -> list[tuple[float, Image]]:
        return [(frame.time, frame.display_rgb(max_side)) for frame in decoded]

    times, images = zip(*read_frames(path, max_seconds, convert_frames), strict=True)
    images = [image[: len(image) // 2 * 2, : image.shape[1] // 2 * 2].copy() for image in images]
    return images, round((len(times) - 1) / (times[-1] - times[0]))


def extract_reencoded(images: Iterable[Image], fps: int, crf: int) -> Recording:
    """Encode frames with x264, and return the features of the result."""
    with tempfile.TemporaryDirectory() as directory:
        options = {"crf": str(crf), "preset": "veryfast"}
        path = write_media(Path(directory, "a.mp4"), frames=images, fps=fps, video_options=options)
        return extract_video(path, math.inf)


def extract_speech(
    start_seconds: float, samples: FloatArray, encoding: SpeechEncoding = "whisper"
) -> list[SpeechChunk]:
    block = AudioBlock(start_seconds, SAMPLE_RATE_HZ, samples[None].astype(np.float32), "start")
    detector = load_activity_detector(None)
    encode = partial(encode_speech, encoding=encoding, pretrained_directory=None, device="cpu")
    return [chunk.extract_speech(detector, encode) for chunk in split_blocks([block])]


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _list_laboratory_clips(directory: Path, scratch: Path, cache_directory: Path) -> Iterator[Clip]:
    for archive in directory.glob("*.tar"):
        if not (scratch / archive.name).exists():
            with tarfile.open(archive) as tar:
                tar.extractall(scratch / archive.name, filter="data")
    for row in _read_rows(directory / "manifest.csv"):
        is_regenerated = row["label"] == "lipsynced"
        generator = "Diff2Lip" if "Diff2Lip" in row["note"] else "Wav2Lip"
        yield Clip(
            path=(scratch if ".tar/" in row["file"] else directory) / row["file"],
            name=row["file"].replace("/", "_"),
            label="regenerated" if is_regenerated else row["label"],
            # Speakers recur among the public addresses under different names.
            speaker="addresses" if row["corpus"] == "addresses" else row["speaker"],
            repository=row["source_repo"],
            corpus=generator if is_regenerated else row["corpus"],
            is_development=True,
            max_seconds=MAX_SECONDS_REGENERATED if is_regenerated else MAX_SECONDS_LABORATORY,
            cache_directory=cache_directory,
        )


def _list_everyday_clips(data: Path, everyday: Path, cache_directory: Path) -> Iterator[Clip]:
    for row in [*_read_rows(data / "everyday/faces.csv"), *_read_rows(FILE_LIST)]:
        is_regenerated, name = row["label"] == "lip_sync", row["blob"][:12]
        is_development = row["repo"] in DEVELOPMENT_REPOSITORIES
        if "split" in row:
            is_development = row["split"] == "development"
        elif row["method"] == VLOGS:
            is_development = zlib.crc32(row["speaker"].encode()) % 2 == 0
        if row["method"] not in RECURRING_CORPORA:
            yield Clip(
                path=everyday / "faces" / f"{name}{row['ext']}",
                name=name,
                label="regenerated" if is_regenerated else row["label"],
                speaker=row["speaker"],
                repository=row["repo"],
                corpus=row["method"],
                is_development=is_development,
                max_seconds=MAX_SECONDS_REGENERATED if is_regenerated else MAX_SECONDS_EVERYDAY,
                cache_directory=cache_directory,
                is_blind=row.get("split") == "blind",
            )
