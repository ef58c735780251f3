"""Runs the networks over a video's patches until the verdict is stable."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import combinations

import numpy as np

from forensix.bundles import Bundle
from forensix.context import Context, lazily
from forensix.runtime import Runnable, load_network
from forensix.training.calibration import softmax
from forensix.utils.arrays import Array
from forensix_camera_model.analyzers.content.cnn.extraction import compute_log_mel, get_patch
from forensix_camera_model.analyzers.content.open_set import (
    ANY_PLATFORM,
    ClassScores,
    Decision,
    load_calibrators,
)
from forensix_camera_model.features.sampling import AUDIO, JOINT, VIDEO, ContentFeatures
from forensix_camera_model.methods import CnnOptions, get_method
from forensix_camera_model.settings import CameraSettings

FUSION = "fusion"
"""The name of the network that joins the modalities in early fusion."""
MEL_FILTERS = "mel_filters"
"""The bundle array with the filter bank. Without it, the audio network takes waveforms."""
_BATCH_SIZE = 8
_MIN_BATCH_COUNT = 4
_PROBABILITY_FLOOR = 1e-4

type NetworkLoader = Callable[[str], Runnable]
type Batch = dict[str, Array]
"""A row for each patch or pair: probabilities under a view's name, and embeddings."""


def classify_video(features: ContentFeatures, context: Context[CameraSettings]) -> Decision | None:
    """Classify random batches, stopping once the verdict depends on none of them alone."""
    model = context.model
    assert model
    calibrator, available = load_calibrators(model)[ANY_PLATFORM], features["rows"]
    rows = {name: available[name] for name in calibrator.modalities if len(available[name])}
    loader = _get_model_loader(model, get_method(context).cnn, context.device)

    def decide_batches(batches: Sequence[Batch]) -> Decision | None:
        return calibrator.make_decision(compute_scores(batches, model.arrays)) if batches else None

    batches: list[Batch] = []
    for batch in run_networks(convert_audio(rows, model.arrays, context), loader, context):
        batches.append(batch)
        if context.settings.stop_early and len(batches) >= _MIN_BATCH_COUNT:
            jackknife = combinations(batches, len(batches) - 1)
            if len({_get_verdict(decide_batches(subset)) for subset in jackknife}) == 1:
                break
    return decide_batches(batches)


def convert_audio(
    rows: Mapping[str, Array], arrays: Mapping[str, Array], context: Context[CameraSettings]
) -> dict[str, Array]:
    """Replace audio segments by spectrograms, which their overlapping patches then share."""
    mel = get_method(context).cnn.mel
    if not (mel and AUDIO in rows and MEL_FILTERS in arrays):
        return dict(rows)
    spectrograms = [compute_log_mel(segment, mel, arrays[MEL_FILTERS]) for segment in rows[AUDIO]]
    return {**rows, AUDIO: np.array(spectrograms)}


def create_loader(files: Mapping[str, bytes], options: CnnOptions, device: str) -> NetworkLoader:
    """Return a function that loads each named network of a bundle at its first use."""
    rebuild = lazily(f"{__package__}.networks:rebuild_network")
    return cache(lambda name: load_network(files, name, device, partial(rebuild, name, options)))


@lru_cache(maxsize=4)
def _get_model_loader(model: Bundle, options: CnnOptions, device: str) -> NetworkLoader:
    return create_loader(model.files, options, device)


def run_networks(
    rows: Mapping[str, Array], loader: NetworkLoader, context: Context[CameraSettings]
) -> Iterator[Batch]:
    """Yield the networks' outputs for a video's patches, in random order."""
    options = get_method(context).cnn
    order = np.random.default_rng(context.seed).permutation(count_pairs(rows, context.settings))
    for start in range(0, len(order) if rows else 0, _BATCH_SIZE):
        indices, outputs, batch = order[start : start + _BATCH_SIZE], {}, {}
        for name, source in rows.items():
            patches = np.stack([get_patch(name, source, int(i), options.mel) for i in indices])
            outputs[name], batch[f"{name}/embedding"] = loader(name).run_rows(patches)
        yield batch | _compute_probabilities(outputs, options, loader)


def count_pairs(rows: Mapping[str, Array], settings: CameraSettings) -> int:
    """Audio patches are cropped on demand, one for each video patch."""
    return len(rows[VIDEO]) if VIDEO in rows else settings.frames * settings.patches_per_frame


def fuse_late(video: Array, audio: Array) -> Array:
    """Take, for each row of two (pairs, cameras) arrays, the one with the higher maximum."""
    return np.where((video.max(axis=1) >= audio.max(axis=1))[:, None], video, audio)


def compute_mean_embedding(batches: Sequence[Batch], modality: str) -> Array:
    """Return the mean embedding of a video's patches, at unit length."""
    mean = np.concatenate([batch[f"{modality}/embedding"] for batch in batches]).mean(axis=0)
    return np.asarray(mean / (np.linalg.norm(mean) + 1e-12))


def compute_scores(batches: Sequence[Batch], centroids: Mapping[str, Array]) -> ClassScores:
    """Pool the batches. An early-fusion branch has no classifier, so it uses centroid distances."""
    novelty = {}
    for name in (VIDEO, AUDIO):
        if f"{name}/embedding" in batches[0]:
            offsets = centroids[name] - compute_mean_embedding(batches, name)
            novelty[name] = np.log(np.square(offsets).sum(axis=1) + 1e-9)
    logits = {name: -distances for name, distances in novelty.items()}
    votes = np.zeros(0, int)
    for view in (VIDEO, AUDIO, JOINT):  # the last one present gives the votes
        if view in batches[0]:
            probabilities = np.concatenate([batch[view] for batch in batches])
            logits[view] = np.log(probabilities.mean(axis=0) + _PROBABILITY_FLOOR)
            votes = np.bincount(probabilities.argmax(axis=1), minlength=probabilities.shape[1])
    return ClassScores(logits, {name: row[None] for name, row in novelty.items()}, votes)


def _compute_probabilities(outputs: Batch, options: CnnOptions, loader: NetworkLoader) -> Batch:
    has_both = outputs.keys() == {VIDEO, AUDIO}
    if options.fusion == "early":
        if not has_both:
            return {}
        return {JOINT: softmax(loader(FUSION).run_rows(outputs[VIDEO], outputs[AUDIO])[0])}
    scores = {name: softmax(logits) for name, logits in outputs.items()}
    return scores | ({JOINT: fuse_late(scores[VIDEO], scores[AUDIO])} if has_both else {})


def _get_verdict(decision: Decision | None) -> tuple[int, int | None, bool] | None:
    return (decision.closest_camera, decision.camera, decision.is_unknown) if decision else None
