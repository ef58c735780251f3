"""Measure camera_model's content methods on real phones, with controls.

Usage: python benchmarks/camera_phones.py DATA EVERYDAY SCRATCH [--method NAME] [--parts PART ...]

Each phone's earliest clips are its references, and its later clips are tested. The make and model
tags are withheld, since they would prevent most wrong verdicts. Originals are tested with and
without their sensor metadata.
"""

import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path

from av.video.reformatter import VideoReformatter

import camera_data
from forensix.dataset import Item
from forensix.engine.runner import Detector
from forensix.media import FrameNeed, Media, Needs, read_audio, read_media
from forensix.results import Result
from forensix.settings import read_overrides
from forensix.testing import write_media
from forensix.training.examples import load_examples
from forensix.training.fitting import fit_bundle, load_training_examples
from forensix.training.metrics import proportion
from forensix_camera_model.datasets import BACKGROUND

GALLERY = "Parlier-NJROTC/Gallery"
REFERENCE_COUNT = 16
MIN_CLIP_COUNT = 14  # for a phone to be a class
ROOM_REFERENCE_COUNT, ROOM_TEST_COUNT = 8, 6
BACKGROUND_CLIPS_PER_DEVICE = 4
MIN_CLIPS_PER_DAY = 6
SHUFFLE_COUNT = 5
MAX_CLIPS_PER_OTHER_SOURCE = 3
# Deliberately not the settings that training simulates.
COPY_LONG_SIDE, COPY_FRAME_COUNT, COPY_FPS = 848, 30, 30
COPY_AUDIO_SECONDS, COPY_SAMPLE_RATE = 3, 44_100
COPY_OPTIONS = {"preset": "veryfast", "profile": "baseline", "b": "1400k"}

type Prediction = tuple[Item, Result]


@dataclass(frozen=True)
class Model:
    """A trained model. It shares the untrained detector's cached features."""

    detector: Detector
    trained: Detector

    def __call__(self, items: Sequence[Item], uses_sensor: bool = True) -> list[Prediction]:
        predictions: list[Prediction] = []
        for example in load_examples(items, self.detector)[0]:
            features = example.features
            features["structure"]["claims"] = []
            if not uses_sensor:
                features["sensor"] = {"exposures_us": [], "zoom": None}
            predictions.append((example, self.trained.predict_result(features)))
        return predictions


def list_clips(data: Path, everyday: Path) -> dict[str, list[Item]]:
    """Map each phone to its clips in order of capture. A clip's group is its capture day."""
    clips = defaultdict(list)
    for row in camera_data.read_rows(data / "everyday" / "videos.csv"):
        is_phone = row["kind"] in (camera_data.ORIGINAL, camera_data.EXPORT)
        if is_phone and row["has_audio"] == "1" and "emulator" not in row["label"]:
            path = everyday / "videos" / camera_data.get_file_name(row)
            tags = Media(path).tags
            time = tags.get("com.apple.quicktime.creationdate") or tags.get("creation_time", "")
            name = row["model"] or row["make"] or f"Android {tags.get('com.android.version')}"
            label = name if row["repo"] == GALLERY else f"{name} ({row['repo']})"
            item = Item(path, label, f"{label} {time[:10]}", {"repo": row["repo"], "model": name})
            clips[label].append((time, item))
    return {
        label: [item for _, item in sorted(timed, key=lambda pair: pair[0])]
        for label, timed in clips.items()
    }


def write_messenger_copy(item: Item, directory: Path) -> Item:
    """Re-encode the start of a clip at a messenger's size and bit rate."""
    path = directory / f"{item.path.stem}.mp4"
    if not path.exists():
        media, scaler = Media(item.path), VideoReformatter()
        scale = COPY_LONG_SIDE / max(media.video.width, media.video.height)
        size = [2 * round(side * scale / 2) for side in (media.video.width, media.video.height)]
        frames = read_media(
            media,
            Needs(FrameNeed(media.packets.presentation_order[:COPY_FRAME_COUNT].tolist())),
            lambda decoded: [
                scaler.reformat(frame.picture, *size, "yuv420p", interpolation="BICUBIC")
                for frame in decoded
            ],
        )
        samples = read_audio(item.path, COPY_SAMPLE_RATE).samples
        write_media(
            path,
            frames=frames,
            fps=COPY_FPS,
            video_options=COPY_OPTIONS,
            sound=samples[:, : COPY_AUDIO_SECONDS * COPY_SAMPLE_RATE],
            rate=COPY_SAMPLE_RATE,
            audio_bit_rate=64_000,
        )
    return replace(item, path=path)


def print_rate(measure: str, hits: Sequence[bool]) -> None:
    if hits:
        low, high = (rate := proportion(measure, hits, "")).interval
        print(
            f"| {measure} | {rate.value:.0%} ({low:.0%}-{high:.0%}) | {sum(hits)} of {len(hits)} |"
        )


def get_content(result: Result) -> dict:
    return result.details.get("content", {"cameras": {}, "streams": {}})


def is_named(result: Result) -> bool:
    return result.verdict in get_content(result)["cameras"]


def print_known(title: str, predictions: Sequence[Prediction]) -> None:
    def print_first(measure: str, select: Callable[[dict], dict]) -> None:
        firsts = [(i.label, next(iter(select(get_content(r))), None)) for i, r in predictions]
        print_rate(measure, [label == first for label, first in firsts])

    print_first(f"{title}: first candidate right", lambda content: content["cameras"])
    for name in ("picture", "sound"):
        print_first(f"... by {name} alone", lambda content, n=name: content["streams"].get(n, {}))
    print_rate("... named rightly", [r.verdict == item.label for item, r in predictions])
    print_rate("... named wrongly", [is_named(r) and r.verdict != i.label for i, r in predictions])
    print_exclusions(predictions)


def print_unknown(title: str, predictions: Sequence[Prediction]) -> None:
    print_rate(f"{title}: named", [is_named(result) for _, result in predictions])
    print_exclusions(predictions)


def print_exclusions(predictions: Sequence[Prediction]) -> None:
    for key in ("unlike_references", "none_of_these"):
        print_rate(f"... {key}", [bool(get_content(r).get(key)) for _, r in predictions])


@dataclass(frozen=True)
class Experiment:
    detector: Detector
    clips: dict[str, list[Item]]
    data: Path
    scratch: Path

    @property
    def gallery(self) -> list[str]:
        return [
            name for name in self.list_classes() if self.clips[name][0].columns["repo"] == GALLERY
        ]

    def list_classes(self) -> list[str]:
        return sorted(name for name, items in self.clips.items() if len(items) >= MIN_CLIP_COUNT)

    def select_clips(self, phones: Sequence[str], start: int, stop: int | None) -> list[Item]:
        return [item for phone in phones for item in self.clips[phone][start:stop]]

    def write_copies(self, items: Sequence[Item]) -> list[Item]:
        return [write_messenger_copy(item, self.scratch / "messenger") for item in items]

    def train_model(self, references: Sequence[Item]) -> Model:
        examples = load_training_examples(references, self.detector)
        return Model(self.detector, self.detector.with_model(fit_bundle(examples, self.detector)))

    @cached_property
    def gallery_model(self) -> Model:
        return self.train_model(self.select_clips(self.gallery, 0, REFERENCE_COUNT))

    def measure_gallery(self) -> None:
        tested = self.select_clips(self.gallery, REFERENCE_COUNT, None)
        self._print_by_day("Later clips", self.gallery_model(tested))

    def measure_content(self) -> None:
        """The gallery by video and audio alone."""
        tested = self.select_clips(self.gallery, REFERENCE_COUNT, None)
        self._print_by_day("Without sensor metadata", self.gallery_model(tested, uses_sensor=False))
        print_known("Messenger copies (simulated)", self.gallery_model(self.write_copies(tested)))

    def _print_by_day(self, title: str, predictions: Sequence[Prediction]) -> None:
        days = {item.group for item in self.select_clips(self.gallery, 0, REFERENCE_COUNT)}
        print_known(title, predictions)
        print_known("Of them, from other days", [p for p in predictions if p[0].group not in days])

    def measure_shuffled(self) -> None:
        """References drawn at random, so that they share scenes with the tested clips."""
        for seed in range(SHUFFLE_COUNT):
            sample = random.Random(seed).sample
            shuffled = replace(self, clips={k: sample(v, len(v)) for k, v in self.clips.items()})
            tested = shuffled.select_clips(self.gallery, REFERENCE_COUNT, None)
            print_known(f"Shuffled {seed}", shuffled.gallery_model(tested, uses_sensor=False))

    def measure_one_format(self) -> None:
        """References and tested clips all re-encoded at one size, frame rate and bit rate."""
        copies = replace(self, clips={p: self.write_copies(self.clips[p]) for p in self.gallery})
        tested = copies.select_clips(self.gallery, REFERENCE_COUNT, None)
        print_known("All in one format (simulated)", copies.gallery_model(tested))

    def measure_left_out(self) -> None:
        originals, bare, copies = [], [], []
        for phone in self.gallery:
            others = [other for other in self.gallery if other != phone]
            predict = self.train_model(self.select_clips(others, 0, REFERENCE_COUNT))
            originals += predict(tested := self.select_clips([phone], REFERENCE_COUNT, None))
            bare += predict(tested, uses_sensor=False)
            copies += predict(self.write_copies(tested))
        print_unknown("Phone left out", originals)
        print_unknown("... without sensor metadata", bare)
        print_unknown("... its messenger copies (simulated)", copies)

    def measure_other_sources(self) -> None:
        """The gallery's model on iPhones of other owners, which are in other recording modes."""
        by_model = defaultdict(list)
        for item in self._list_other_sources():
            by_model[item.label, item.columns["repo"]].append(item)
        items = [i for clips in by_model.values() for i in clips[:MAX_CLIPS_PER_OTHER_SOURCE]]
        predictions = self.gallery_model(items)
        same = [each for each in predictions if each[0].label in self.gallery]
        print_known("Same model, another source", same)
        print_unknown("Other models", [p for p in predictions if p[0].label not in self.gallery])
        pairs = Counter((item.label, r.verdict) for item, r in predictions if is_named(r))
        print(f"{len(by_model)} sources; (truth, verdict): {dict(pairs)}")

    def measure_background(self) -> None:
        """Each gallery phone against a population that has a second, and lacks the third."""
        others = [name for name in self.clips if name not in self.gallery]
        genuine, impostors = [], []
        for phone, member, impostor in permutations(self.gallery):
            population = self.select_clips(others, 0, BACKGROUND_CLIPS_PER_DEVICE)
            population += self.select_clips([member], 0, REFERENCE_COUNT)
            background = [replace(i, label=BACKGROUND, group=i.label) for i in population]
            predict = self.train_model(self.select_clips([phone], 0, REFERENCE_COUNT) + background)
            genuine += predict(self.select_clips([phone], REFERENCE_COUNT, None))
            impostors += predict(self.select_clips([impostor], REFERENCE_COUNT, None))
        print_known("One phone against a background", genuine)
        print_unknown("A gallery phone outside the background", impostors)

    def split_rooms(self) -> tuple[list[Item], list[Item]]:
        """Return the references and the tested clips of the phones that each filmed one room."""
        phones = [name for name in self.list_classes() if name not in self.gallery]
        references = self.select_clips(phones, 0, ROOM_REFERENCE_COUNT)
        return references, self.select_clips(phones, -ROOM_TEST_COUNT, None)

    def measure_rooms(self) -> None:
        references, tested = self.split_rooms()
        phones, left_out = sorted({item.label for item in references}), []
        print_known(f"{len(phones)} phones in one room each", self.train_model(references)(tested))
        for phone in phones:
            predict = self.train_model([item for item in references if item.label != phone])
            left_out += predict([item for item in tested if item.label == phone])
        print_unknown("... phone left out", left_out)

    def measure_room_copies(self) -> None:
        """The same phones with every tested clip brought to one size and bit rate."""
        references, tested = self.split_rooms()
        copies = self.write_copies(tested)
        print_known("Messenger copies (simulated)", self.train_model(references)(copies))

    def measure_days(self) -> None:
        """Whether a model learns the scene."""
        days = defaultdict(list)
        for item in self.clips[max(self.gallery, key=self._count_days)]:
            days[item.group].append(replace(item, label=item.group))
        classes = [items for items in days.values() if len(items) >= MIN_CLIPS_PER_DAY]
        predict = self.train_model([item for items in classes for item in items[::2]])
        tested = [item for items in classes for item in items[1::2]]
        print_known(
            f"{len(classes)} days of one phone as classes", predict(tested, uses_sensor=False)
        )

    def _count_days(self, phone: str) -> int:
        return len({item.group for item in self.clips[phone]})

    def _list_other_sources(self) -> list[Item]:
        items = [i for name, clips in self.clips.items() if name not in self.gallery for i in clips]
        relabelled = [replace(item, label=item.columns["model"]) for item in items]
        for row in camera_data.read_rows(self.data / "camera" / "manifest.csv"):
            if row["form"] == "cut":
                relabelled.append(
                    Item(
                        self.data / "camera" / row["file"], row["model"], "", {"repo": row["group"]}
                    )
                )
        return [item for item in relabelled if item.label.startswith("iPhone")]


def main() -> None:
    parts = [name.removeprefix("measure_") for name in vars(Experiment) if "measure_" in name]
    parser = camera_data.build_parser(__doc__)
    parser.add_argument("--method")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--set", action="append", default=[], dest="assignments")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    detector = Detector.create("camera_model", read_overrides(None, arguments.assignments), "auto")
    experiment = Experiment(
        detector.with_method(arguments.method, arguments.epochs),
        list_clips(arguments.data, arguments.everyday),
        arguments.data,
        arguments.scratch,
    )
    for part in arguments.parts:
        getattr(experiment, f"measure_{part}")()


if __name__ == "__main__":
    main()
