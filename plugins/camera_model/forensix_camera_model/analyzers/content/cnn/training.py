"""Trains the paper's networks with its optimiser, schedule and validation split."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from torch import Tensor, nn

from forensix.context import Context
from forensix.errors import ForensixError
from forensix.runtime import Network
from forensix.training.export import export_network
from forensix.training.loop import Schedule, fit_network
from forensix.training.splits import group_split
from forensix.utils import progress
from forensix.utils.arrays import Array
from forensix_camera_model.analyzers.content.cnn import inference, networks, weights
from forensix_camera_model.analyzers.content.cnn.extraction import get_patch
from forensix_camera_model.analyzers.content.open_set import ANY_PLATFORM, Trial
from forensix_camera_model.analyzers.content.references import FitResult, ReferenceVideo
from forensix_camera_model.features.sampling import AUDIO
from forensix_camera_model.methods import get_method
from forensix_camera_model.settings import CameraSettings

VALIDATION_FRACTION = 0.15
_CENTROID_BATCH_COUNT = 6  # per training video

type _VideoReader[T] = Callable[[ReferenceVideo, Sequence[str]], T]
"""Takes a video and the modalities to read."""


@dataclass(frozen=True)
class PatchDataset:
    """The patches, or pairs of patches, of the videos that have all of `modalities`."""

    patches: list[tuple[ReferenceVideo, int]]
    modalities: Sequence[str]
    context: Context[CameraSettings]

    @classmethod
    def from_videos(
        cls,
        videos: Sequence[ReferenceVideo],
        modalities: Sequence[str],
        context: Context[CameraSettings],
    ) -> PatchDataset:
        patches = [
            (video, index)
            for video in videos
            if all(video.row_counts[name] for name in modalities)
            for index in range(inference.count_pairs(video.load_rows(modalities), context.settings))
        ]
        if not patches:
            raise ForensixError(f"too few videos have usable {' and '.join(modalities)}")
        return cls(patches, modalities, context)

    def __len__(self) -> int:
        return len(self.patches)

    def batch(self, rows: Array, random: np.random.Generator | None) -> tuple[Array, ...]:
        """Return one input array for each modality, then the class indices."""
        selected, mel = [self.patches[row] for row in rows], get_method(self.context).cnn.mel
        loaded = [(video.load_rows(self.modalities), index) for video, index in selected]
        inputs = (
            np.stack([get_patch(name, arrays[name], index, mel) for arrays, index in loaded])
            for name in self.modalities
        )
        return (*inputs, np.array([video.camera for video, _ in selected]))


def build_schedule(settings: CameraSettings) -> Schedule:
    """Return the paper's schedule. It gives no batch size."""
    return Schedule(
        learning_rate=settings.learning_rate,
        epochs=50,
        batch_size=settings.batch_size,
        plateau=10,
        patience=21,
    )


def fit_classifier(
    videos: Sequence[ReferenceVideo],
    modalities: Sequence[str],
    camera_count: int,
    context: Context[CameraSettings],
) -> FitResult:
    """Train the networks, and score the validation videos for calibration."""
    context = context.select_training_device()
    labels, sources = [str(video.camera) for video in videos], [video.source for video in videos]
    training, validation = (
        [videos[index] for index in indices]
        for indices in group_split(labels, sources, VALIDATION_FRACTION, context.seed)
    )
    options, arrays = get_method(context).cnn, {}
    if options.mel:
        arrays[inference.MEL_FILTERS] = networks.LogMel(
            options.mel
        ).spectrogram.mel_scale.fb.numpy()

    def load_rows(video: ReferenceVideo, names: Sequence[str]) -> dict[str, Array]:
        return inference.convert_audio(video.load_rows(names), arrays, context)

    files = _train_networks(training, validation, modalities, camera_count, load_rows, context)
    loader = inference.create_loader(files, options, context.device)

    def run_networks(video: ReferenceVideo, names: Sequence[str]) -> Iterator[inference.Batch]:
        return inference.run_networks(load_rows(video, names), loader, context)

    for name in modalities:
        arrays[name] = _compute_centroids(training, name, camera_count, run_networks)
    trials = []
    for video in progress.track_items(validation, "Calibrating"):
        if batches := list(run_networks(video, modalities)):
            scores = inference.compute_scores(batches, arrays)
            impostor_novelty = {
                name: np.delete(distances, video.camera, axis=1).min(axis=1)
                for name, distances in scores.novelty.items()
            }
            trials.append(Trial(video.camera, scores, impostor_novelty))
    return FitResult({ANY_PLATFORM: trials}, arrays, files)


def _train_networks(
    training: Sequence[ReferenceVideo],
    validation: Sequence[ReferenceVideo],
    modalities: Sequence[str],
    camera_count: int,
    load_rows: _VideoReader[dict[str, Array]],
    context: Context[CameraSettings],
) -> dict[str, bytes]:
    """Return the exported files of every network."""

    def train_network(
        name: str, build: Callable[[], nn.Module], inputs: Sequence[str]
    ) -> tuple[nn.Module, tuple[Array, ...]]:
        data = [PatchDataset.from_videos(each, inputs, context) for each in (training, validation)]
        schedule = build_schedule(context.settings)
        network = fit_network(build, data[0], data[1], schedule, context, name, _compute_loss)
        rows, mel = load_rows(data[0].patches[0][0], inputs), get_method(context).cnn.mel
        example = (np.stack([get_patch(n, rows[n], i, mel) for i in range(2)]) for n in inputs)
        return network, tuple(example)

    files: dict[str, bytes] = {}
    if get_method(context).cnn.fusion != "early":
        for name in modalities:
            build = partial(_build_branch, name, camera_count, context)
            network, example = train_network(name, build, [name])
            files |= export_network(name, network, *example)
        return files
    if len(modalities) < 2:
        raise ForensixError("early fusion needs both video and audio from every camera")

    def build_joint_network() -> nn.Module:
        branches = [_build_branch(name, networks.FUSED_FEATURES, context) for name in modalities]
        return networks.EarlyFusion(branches[0], branches[1], camera_count)

    joint, example = train_network("both streams", build_joint_network, modalities)
    *branches, fusion = joint.children()
    outputs = []
    for name, branch, patches in zip(modalities, branches, example, strict=True):
        files |= export_network(name, branch, patches)
        outputs.append(Network(files[f"{name}.onnx"])(patches))
    return files | export_network(inference.FUSION, fusion, *outputs)


def _build_branch(modality: str, outputs: int, context: Context[CameraSettings]) -> networks.Branch:
    options, settings = get_method(context).cnn, context.settings
    if modality == AUDIO and options.uses_vggish:
        pretrained = weights.read_weights(settings.vggish_weights)
    else:
        pretrained = weights.load_imagenet_weights(settings.imagenet_weights)
    return networks.build_branch(modality, options, outputs, pretrained)


def _compute_loss(outputs: tuple[Tensor, ...], cameras: Tensor) -> Tensor:
    return nn.functional.cross_entropy(outputs[0], cameras)


def _compute_centroids(
    videos: Sequence[ReferenceVideo],
    modality: str,
    camera_count: int,
    run_networks: _VideoReader[Iterator[inference.Batch]],
) -> Array:
    """Return shape (cameras, features): the mean unit embedding of each camera's videos."""
    embeddings: list[list[Array]] = [[] for _ in range(camera_count)]
    for video in progress.track_items(videos, f"Embedding the references' {modality}"):
        if first := list(islice(run_networks(video, [modality]), _CENTROID_BATCH_COUNT)):
            embeddings[video.camera].append(inference.compute_mean_embedding(first, modality))
    if not all(embeddings):
        raise ForensixError(f"too few videos have usable {modality}")
    return np.array([np.mean(each, axis=0) for each in embeddings])
