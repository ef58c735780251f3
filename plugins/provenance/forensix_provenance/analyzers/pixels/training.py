"""Train a network, and validate it on held-out sources."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from forensix.bundles import Bundle, Trained
from forensix.context import Context
from forensix.dataset import Example
from forensix.errors import ForensixError, UsageError
from forensix.training.export import export_network
from forensix.training.loop import Schedule, fit_network
from forensix.training.splits import group_folds, group_split
from forensix.utils.arrays import Array
from forensix_provenance.analyzers.pixels import compact, paper
from forensix_provenance.analyzers.pixels.dataset import PatchDataset
from forensix_provenance.analyzers.pixels.extraction import PATCH_PIXELS
from forensix_provenance.analyzers.pixels.factory import STREAM_BUILDERS
from forensix_provenance.analyzers.pixels.inference import NETWORK
from forensix_provenance.analyzers.pixels.validation import validate_network
from forensix_provenance.kernels.reference import apply_high_pass
from forensix_provenance.methods import get_frame_slice, get_method
from forensix_provenance.settings import ProvenanceSettings

VALIDATION_FRACTION = 0.15
FUSION_FRACTION = 0.25  # the paper trains the fusion head on 5 of 20 devices
# The paper calls its rate adaptive and says no more; the plateau is ours. Its epochs have
# thousands of steps. With few, early stopping would end the training before the running statistics
# of batch normalisation have converged.
PAPER_SCHEDULE = Schedule(
    1e-4, epochs=80, batch_size=32, weight_decay=5e-5, plateau=5, patience=10, min_epoch_steps=40
)
CROP_SCHEDULE = Schedule(
    1e-3, epochs=16, batch_size=32, weight_decay=5e-5, anneal=True, min_epoch_steps=40
)
COMPACT_SCHEDULE = Schedule(
    3e-3, epochs=60, batch_size=32, weight_decay=1e-3, anneal=True, mixed_precision=False
)

type Builder = Callable[[int], nn.Module]
"""Returns an untrained network for a number of classes."""


class SourceSplit(NamedTuple):
    """File indices, by what they train."""

    streams: Array
    head: Array
    validation: Array


@dataclass(frozen=True)
class TrainingRun:
    patches: PatchDataset
    labels: list[str]
    groups: list[str]
    context: Context[ProvenanceSettings]

    def fit_network(
        self,
        name: str,
        build: Builder,
        schedule: Schedule,
        training: PatchDataset,
        validation: PatchDataset | None = None,
    ) -> nn.Module:
        """Classes weigh the same however many patches they have, as the paper balances them."""
        targets = training.targets
        sizes = np.bincount(
            targets[list(training.counts)], list(training.counts.values()), targets.max() + 1
        )
        weights = torch.tensor(1 / np.maximum(sizes, 1), dtype=torch.float32)

        def build_with_kernel() -> nn.Module:
            return paper.set_kernel(build(len(sizes)), self.context.kernel("high_pass"))

        loss = partial(_compute_loss, weights=weights)
        return fit_network(
            build_with_kernel, training, validation, schedule, self.context, name, loss
        )

    def split_sources(self, has_fusion_head: bool) -> SourceSplit:
        """Give a fusion head sources of its own, unless a class has too few to divide."""
        seed = self.context.seed
        training, validation = group_split(self.labels, self.groups, VALIDATION_FRACTION, seed)
        labels, groups = np.array(self.labels)[training], np.array(self.groups)[training]
        source_count = min(len(set(groups[labels == label])) for label in set(labels))
        if has_fusion_head and source_count >= 1 / FUSION_FRACTION:
            streams, head = group_split(labels.tolist(), groups.tolist(), FUSION_FRACTION, seed)
            if set(labels[head]) == set(labels):
                return SourceSplit(training[streams], training[head], validation)
        return SourceSplit(training, training, validation)


def train_model(examples: Sequence[Example], context: Context[ProvenanceSettings]) -> Trained:
    labels, groups = [e.label for e in examples], [e.group for e in examples]
    classes, targets = np.unique(labels, return_inverse=True)
    properties = [_read_properties(example) for example in examples]
    _check_dataset(labels, groups, properties, context)
    counts = {file: file_properties["count"] for file, file_properties in enumerate(properties)}
    patches = PatchDataset(
        lambda file: examples[file].features["network"]["patches"], counts, targets
    )
    streams = get_method(context.method).streams
    run = TrainingRun(patches, labels, groups, context.select_training_device())
    network, held_out = _train_and_validate(run) if streams else train_compact(run)
    example = patches.batch(np.array([0, -1]), None)[0]
    files = export_network(NETWORK, paper.set_kernel(network, apply_high_pass), example)
    data = "validation sources" if streams else "sources held out"
    logits, truth = list(held_out.values()), targets[list(held_out)]
    return replace(validate_network(classes.tolist(), logits, truth, properties, data), files=files)


def train_compact(run: TrainingRun) -> tuple[nn.Module, dict[int, Array]]:
    """Train one perceptron for each fold; return their ensemble and held-out logits by file."""
    codec_features = compact.CodecFeatures()
    features = run.patches.apply_network(codec_features, run.context)
    build = partial(compact.Perceptron, features.read(0).shape[-1])
    members = []
    held_out: dict[int, Array] = {}
    folds = group_folds(run.labels, run.groups, seed=run.context.seed)
    for fold, (training_indices, held_out_indices) in enumerate(folds, 1):
        training = features.select_files(training_indices)
        members.append(run.fit_network(f"compact {fold}", build, COMPACT_SCHEDULE, training))
        logits = features.select_files(held_out_indices).apply_network(
            compact.Ensemble(members[-1:]), run.context
        )
        held_out |= {file: logits.read(file) for file in held_out_indices}
    return paper.build_classifier(codec_features, compact.Ensemble(members)), held_out


def _train_and_validate(run: TrainingRun) -> tuple[nn.Module, dict[int, Array]]:
    """Return one of the paper's networks, and its validation logits by file."""
    split = run.split_sources(len(get_method(run.context.method).streams) > 1)
    network = train_paper_network(run, split)
    logits = run.patches.select_files(split.validation).apply_network(network, run.context)
    return network, {file: logits.read(file) for file in split.validation}


def train_paper_network(run: TrainingRun, split: SourceSplit) -> nn.Module:
    """Train the context's method: one stream, both with a fusion head, or a transferred head."""
    settings, names = run.context.settings, get_method(run.context.method).streams
    if settings.start_from:
        stream = _load_ind_stream(settings.start_from)
        return _fit_head(run, stream, partial(paper.build_dense_head, paper.IND_FEATURES), split)
    if len(names) > 1:
        ind, pred = (
            _fit_stream(run, name, run.patches.select_frames(get_frame_slice(name)), split)
            for name in names
        )
        build_head = partial(paper.build_dense_head, paper.IND_FEATURES + paper.PRED_FEATURES)
        streams = paper.TwoStreams(ind.get_submodule("stream"), pred.get_submodule("stream"))
        return _fit_head(run, streams, build_head, split)
    network = _fit_stream(run, names[0], run.patches, split)
    if settings.crop_pixels == PATCH_PIXELS:
        return network
    return _fit_head(
        run,
        network.get_submodule("stream"),
        lambda class_count: STREAM_BUILDERS[names[0]](class_count).get_submodule("head"),
        split,
    )


def _fit_stream(
    run: TrainingRun, name: str, patches: PatchDataset, split: SourceSplit
) -> nn.Module:
    """Return the network `name`. If it trains on crops, its head is a temporary linear layer."""
    side = run.context.settings.crop_pixels
    training = replace(patches.select_files(split.streams), crop_pixels=side)
    if side == PATCH_PIXELS:
        validation = patches.select_files(split.validation)
        return run.fit_network(name, STREAM_BUILDERS[name], PAPER_SCHEDULE, training, validation)

    def build_crop_network(class_count: int) -> nn.Module:
        stream = STREAM_BUILDERS[name](class_count).get_submodule("stream").eval()
        width = stream(torch.zeros(1, patches.read(0).shape[1], side, side)).shape[1]
        return paper.build_classifier(stream, nn.Linear(width, class_count))

    return run.fit_network(name, build_crop_network, CROP_SCHEDULE, training)


def _fit_head(run: TrainingRun, stream: nn.Module, build: Builder, split: SourceSplit) -> nn.Module:
    """Train a head on the outputs of the frozen `stream`, and return the whole network."""
    training, validation = (
        run.patches.select_files(files).apply_network(stream, run.context)
        for files in (split.head, split.validation)
    )
    head = run.fit_network(
        f"{run.context.method} head", build, PAPER_SCHEDULE, training, validation
    )
    return paper.build_classifier(stream, head)


def _load_ind_stream(directory: str) -> nn.Module:
    model = Bundle.load(Path(directory).expanduser())
    if model.card.plugin != "provenance" or not get_method(model.card.method).transfers:
        raise UsageError(f"start_from needs a model of the method ind, not {model.card.method}")
    weights = safetensors.torch.load(model.files[f"{NETWORK}.safetensors"])
    network = paper.build_ind_net(len(weights["head.4.bias"]))
    network.load_state_dict(weights)
    return network.get_submodule("stream")


def _compute_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    if logits.ndim > 2:  # every region must name the class by itself
        targets = targets[:, None].expand(-1, logits.shape[2])
    return nn.functional.cross_entropy(logits, targets, weights.to(logits.device))


def _read_properties(example: Example) -> dict[str, Any]:
    features = dict(example.features.get("network", {}))
    if not features:
        raise ForensixError(f"{example.path} has no video frames to train a network on")
    return {"count": len(features.pop("patches")), **features}


def _check_dataset(
    labels: Sequence[str],
    groups: Sequence[str],
    properties: Sequence[dict[str, Any]],
    context: Context[ProvenanceSettings],
) -> None:
    if context.settings.start_from and not get_method(context.method).transfers:
        raise UsageError(f"start_from needs the method ind, not {context.method}")
    if len({file_properties["still"] for file_properties in properties}) > 1:
        raise ForensixError("a network learns from videos or from still images; here are both")
    if len(set(labels)) < 2:
        raise ForensixError(f"a network needs two or more classes; there is only {labels[0]}")
    sources = [label for label, _ in set(zip(labels, groups, strict=True))]
    if single_source_classes := sorted(label for label in set(labels) if sources.count(label) < 2):
        names = ", ".join(single_source_classes)
        raise ForensixError(f"each class needs two or more sources; there is one for {names}")
