"""The lip-synthesis probe, with each clip's repository and generator held out.

Both classes are limited to their first 4.2 s. The controls use inputs that cannot show
regenerated lips; an AUC well above 0.5 there would mean a shortcut.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from unittest.mock import patch

import numpy as np

import dubbing_data
from dubbing_data import GRID, MAX_SECONDS_REGENERATED, Clip
from dubbing_detector import print_rates
from forensix.media import Media
from forensix.results import ErrorRate
from forensix.training.metrics import auc, detection_rate, proportion
from forensix.utils.arrays import Array, FloatArray
from forensix_dubbing.analyzers.lip_synthesis import extraction
from forensix_dubbing.analyzers.lip_synthesis.extraction import crop_mouth
from forensix_dubbing.analyzers.lip_synthesis.inference import Mouths, Probe, stack_samples
from forensix_dubbing.analyzers.lip_synthesis.training import (
    FALSE_ALARM_RATE,
    MouthClip,
    train_probe,
)
from forensix_dubbing.features.faces.networks import OUTER_EYE_CORNERS

DATA = "repository and generator held out"
GENERATOR_FAMILIES = {"Wav2Lip(+GFPGAN?)": "Wav2Lip", "Unit2Lip": "Wav2Lip", "TalkLip": "Wav2Lip"}
MIN_REPORTED_CLIPS = 8
CONTROL_PAIR_COUNT, CONTROL_SECONDS, CONTROL_CRF = 24, 2.6, 28
UPPER_FACE_SHIFT = 0.8  # eye spans

type Dataset = dict[Clip, MouthClip]


def load_dataset(clips: Sequence[Clip]) -> Dataset:
    dataset = {}
    for clip in clips:
        if clip.label in ("genuine", "regenerated") and clip.corpus != GRID:
            samples = clip.load_video_features()["mouths"]
            mouths = stack_samples([s for s in samples if s["time"] < MAX_SECONDS_REGENERATED])
            family = GENERATOR_FAMILIES.get(clip.corpus, clip.corpus)
            if mouths is not None:
                generator = family if clip.label == "regenerated" else None
                dataset[clip] = MouthClip(mouths.features, mouths.detail, clip.speaker, generator)
    return dataset


def create_probe_selector(dataset: Dataset) -> Callable[[Clip], Probe]:
    """Return a function that gives a probe which saw neither a clip's repository nor generator."""

    @cache
    def train_without(repository: str, generator: str | None) -> Probe:
        sources = {each.source for clip, each in dataset.items() if clip.repository == repository}
        training = [
            each
            for each in dataset.values()
            if each.source not in sources and not (generator and each.generator == generator)
        ]
        return train_probe(training)[0]

    return lambda clip: train_without(clip.repository, dataset[clip].generator)


def score_clips(
    select_probe: Callable[[Clip], Probe], tested: Dataset
) -> tuple[Array, Array, Array]:
    """Return each `tested` clip's held-out score, whether it is reported, and if as a finding."""
    rows = []
    for clip, each in tested.items():
        probe = select_probe(clip)
        score, is_applicable = probe.compute_score(each.features), probe.is_applicable(each)
        rows.append((score, is_applicable, is_applicable and score > probe.threshold))
    return tuple(map(np.array, zip(*rows, strict=True)))


def measure_rates(dataset: Dataset, select_probe: Callable[[Clip], Probe]) -> Iterator[ErrorRate]:
    scores, is_scored, flags = score_clips(select_probe, dataset)
    generators = np.array([each.generator or "" for each in dataset.values()])
    labels, is_blind = generators != "", np.array([not clip.is_development for clip in dataset])
    yield proportion("abstentions", ~is_scored, DATA)
    yield ErrorRate(
        "abstentions: AUC",
        auc(labels[~is_scored], scores[~is_scored]),
        int((~is_scored).sum()),
        DATA,
    )
    for name, rows in [("all sources", is_scored), ("held-out sources", is_scored & is_blind)]:
        caught = detection_rate(labels[rows], scores[rows], FALSE_ALARM_RATE)
        count = int((rows & labels).sum())
        yield ErrorRate(
            f"{name}: AUC", round(auc(labels[rows], scores[rows]), 4), int(rows.sum()), DATA
        )
        yield ErrorRate(f"{name}: caught at 2% false alarms", round(caught, 4), count, DATA)
        yield proportion(f"{name}: finding on regenerated clips", flags[rows & labels], DATA)
        yield proportion(f"{name}: finding on genuine clips", flags[rows & ~labels], DATA)
    for generator in np.unique(generators[labels]):
        if (count := int((is_scored & (generators == generator)).sum())) >= MIN_REPORTED_CLIPS:
            rows = is_scored & ((generators == generator) | ~labels)
            yield ErrorRate(f"{generator}: AUC", auc(labels[rows], scores[rows]), count, DATA)


def measure_controls(
    dataset: Dataset, select_probe: Callable[[Clip], Probe]
) -> Iterator[ErrorRate]:
    labels = [each.is_regenerated for each in dataset.values()]
    sizes = [clip.load_video_features()["mouths"][0]["eye_span_pixels"] for clip in dataset]
    rates = [Media(clip.path).video.rate for clip in dataset]
    for name, values in [("face size", sizes), ("frame rate", rates)]:
        yield ErrorRate(f"control, {name} alone: AUC", auc(labels, values), len(labels), DATA)
    by_source = defaultdict(dict)
    for clip in sorted(dataset, key=lambda clip: clip.name):
        by_source[clip.speaker].setdefault(clip.label, clip)
    pairs = [pair.values() for pair in by_source.values() if len(pair) == 2]
    indices = np.random.default_rng(0).permutation(len(pairs))[:CONTROL_PAIR_COUNT]
    subset = [clip for index in indices for clip in pairs[index]]
    variants = {
        "as published": lambda clip: dataset[clip],
        "upper face in place of the mouth": lambda clip: clip.load_cached(
            "upper face", partial(_extract_upper_face, clip)
        ),
        f"both classes at CRF {CONTROL_CRF}": lambda clip: clip.load_cached(
            "reencoded", partial(_extract_reencoded_mouths, clip)
        ),
    }
    for name, load_mouths in variants.items():
        mouths = {clip: load_mouths(clip) for clip in subset}
        tested = {c: replace(dataset[c], **vars(m)) for c, m in mouths.items() if m is not None}
        scores, is_scored, flags = score_clips(select_probe, tested)
        labels = np.array([each.is_regenerated for each in tested.values()])
        yield ErrorRate(f"pairs, {name}: AUC", auc(labels, scores), len(labels), DATA)
        yield proportion(f"pairs, {name}: abstentions", ~is_scored, DATA)
        yield proportion(f"pairs, {name}: finding on genuine clips", flags[~labels], DATA)


def _extract_upper_face(clip: Clip) -> Mouths | None:
    def crop_upper_face(planes: list, landmarks: FloatArray) -> FloatArray:
        left, right = landmarks[OUTER_EYE_CORNERS, :2]
        x, y = UPPER_FACE_SHIFT * (right - left)
        return crop_mouth(planes, landmarks + np.array([y, -x, 0]))

    with patch.object(extraction, "crop_mouth", crop_upper_face):
        return stack_samples(dubbing_data.extract_video(clip.path, CONTROL_SECONDS)["mouths"])


def _extract_reencoded_mouths(clip: Clip) -> Mouths | None:
    images, fps = dubbing_data.read_images(clip.path, CONTROL_SECONDS, None)
    return stack_samples(dubbing_data.extract_reencoded(images, fps, CONTROL_CRF)["mouths"])


if __name__ == "__main__":
    options = dubbing_data.create_parser(__doc__).parse_args()
    samples = load_dataset(dubbing_data.list_clips(options))
    selector = create_probe_selector(samples)
    for rate in chain(measure_rates(samples, selector), measure_controls(samples, selector)):
        print_rates(rate)
