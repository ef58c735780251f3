"""Measure the provenance networks on VISION's patches and on patches decoded from real clips.

python benchmarks/provenance_networks.py extract DATA EVERYDAY SCRATCH
python benchmarks/provenance_networks.py measure SCRATCH METHOD... [--train-on ...] [--crop 64]
python benchmarks/provenance_networks.py cross-validate SCRATCH METHOD

`measure` keeps its checkpoints in SCRATCH, so `multiframe` freezes the streams reported beside it.
"""

import csv
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from forensix.engine.runner import Detector
from forensix.errors import ForensixError
from forensix.media import Media
from forensix.training import metrics
from forensix.training.splits import group_folds
from forensix_provenance.analyzers.pixels import evaluation, training
from forensix_provenance.analyzers.pixels.dataset import PatchDataset
from forensix_provenance.methods import NETWORK_METHODS, get_frame_slice, get_method

# Every third device by name. No design was chosen on these.
TEST_DEVICES = ("D03", "D07", "D11", "D15", "D19")
CLASSES = ("native", "whatsapp", "youtube")
SETS = ("vision", "clips")
PATCHES_PER_CLIP = 8
MAX_CLIPS_PER_SOURCE = 4
CLIP_FOLD_COUNT = 3
PATH = click.Path(path_type=Path)
METHOD = click.Choice(NETWORK_METHODS)


class PatchFile(NamedTuple):
    luma: np.ndarray
    """Shape (patches, 4 frames, 256, 256)."""
    label: str
    group: str


@click.group(help=__doc__)
def main():
    pass


def list_clips(data, everyday):
    """Yield the path, label and source repository of each whole clip."""
    for directory in ("provenance", "camera"):
        with (data / directory / "manifest.csv").open(newline="") as manifest:
            for row in csv.DictReader(manifest):
                is_export = row.get("kind") == "device-export"
                if row["file"].startswith("clips/") and not (row.get("flag") or is_export):
                    yield data / directory / row["file"], row.get("label", "native"), row["group"]
    with (data / "everyday/videos.csv").open(newline="") as manifest:
        for row in csv.DictReader(manifest):
            is_native = row["kind"] == "camera" and row["label"] in ("android", "apple")
            path = everyday / "videos" / (row["blob"][:12] + row["ext"])
            yield path, "native" if is_native else row["label"], row["repo"]


@main.command("extract")
@click.argument("data", type=PATH)
@click.argument("everyday", type=PATH)
@click.argument("scratch", type=PATH)
def extract_patches(data, everyday, scratch):
    settings = {"provenance.patches": PATCHES_PER_CLIP, "provenance.double_compression": False}
    detector = Detector.create("provenance", settings).with_method("multiframe")
    files, counts = [], Counter()
    for path, label, group in list_clips(data, everyday):
        if label in CLASSES and counts[label, group] < MAX_CLIPS_PER_SOURCE:
            try:
                patches = detector.extract_features(Media(path))["network"]["patches"]
            except ForensixError as error:
                print(f"{path.name}: {error}")
                continue
            files.append(PatchFile(patches, label, group))
            counts[label, group] += 1
    save_files(scratch / "clips.npz", files)
    with np.load(data / "provenance/vision_patches.npz") as arrays:
        columns = arrays["luma"][:, None], arrays["label"], arrays["device"]
    save_files(scratch / "vision.npz", list(map(PatchFile, *columns, strict=True)))


def save_files(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    luma, labels, groups = zip(*files, strict=True)
    np.savez(path, *luma, label=labels, group=groups)


def load_files(path):
    with np.load(path) as arrays:
        rows = enumerate(zip(arrays["label"].tolist(), arrays["group"].tolist(), strict=True))
        return [PatchFile(arrays[f"arr_{index}"], *row) for index, row in rows]


def split_folds(files):
    """Yield the training files and the test files of each fold of sources."""
    labels, groups = [file.label for file in files], [file.group for file in files]
    for fold in group_folds(labels, groups, CLIP_FOLD_COUNT):
        yield [[files[index] for index in indices] for indices in fold]


def split_set(scratch, name):
    """Return the training files and the test files of the set `name`."""
    files = load_files(scratch / f"{name}.npz")
    if name == "clips":
        return next(split_folds(files))
    return [[f for f in files if (f.group in TEST_DEVICES) == is_test] for is_test in (False, True)]


def build_dataset(files, method):
    frames, targets = get_frame_slice(method), [CLASSES.index(file.label) for file in files]
    counts = {index: len(file.luma) for index, file in enumerate(files)}
    return PatchDataset(lambda index: files[index].luma[:, frames], counts, np.array(targets))


def create_context(method, crop, epochs=None, checkpoints=None):
    detector = Detector.create("provenance", {"provenance.crop_pixels": crop}, "auto")
    context = detector.with_method(method, epochs).context.select_training_device()
    return replace(context, checkpoints=checkpoints)


def train_network(files, context):
    """Every convolutional stream trains on the sources that `multiframe` gives its streams."""
    labels, groups = [file.label for file in files], [file.group for file in files]
    run = training.TrainingRun(build_dataset(files, context.method), labels, groups, context)
    streams = get_method(context.method).streams
    if not streams:
        return training.train_compact(run)[0]
    split = run.split_sources(has_fusion_head=True)
    split = split if len(streams) > 1 else split._replace(head=split.streams)
    print(f"\n{context.method}: patches", [len(run.patches.select_files(part)) for part in split])
    return training.train_paper_network(run, split)


def predict_files(network, files, context):
    """Return the network's predictions, whether or not the conditions for a verdict hold."""
    logits = build_dataset(files, context.method).apply_network(network, context)
    return [evaluation.aggregate_patches(CLASSES, logits.read(i), 1.0) for i in range(len(files))]


def print_results(title, files, predictions):
    labels, groups = [file.label for file in files], [file.group for file in files]
    answers = [next(iter(prediction["probabilities"])) for prediction in predictions]
    accuracy = metrics.balanced_accuracy(labels, answers)
    print(f"\n{title}: {len(set(groups))} sources, balanced accuracy of files {accuracy:.1%}")
    for rate in evaluation.compute_prediction_rates(labels, predictions, "")[:3]:
        interval = "{:.0%} to {:.0%}".format(*rate.interval) if rate.interval else ""
        print(f"| {rate.measure} | {rate.value:.1%} | {rate.samples} | {interval} |")
    confusion = metrics.confusion(labels, answers, CLASSES, CLASSES)
    for label, row in zip(CLASSES, confusion, strict=True):
        print(f"| {label} | {' | '.join(map(str, row))} |", flush=True)


@main.command("measure")
@click.argument("scratch", type=PATH)
@click.argument("methods", type=METHOD, nargs=-1)
@click.option("--train-on", type=click.Choice(SETS), multiple=True, default=SETS)
@click.option("--crop", default=256, help="The setting provenance.crop_pixels.")
@click.option("--epochs", type=int)
def measure_methods(scratch, methods, train_on, crop, epochs):
    """Train without the test devices and repositories, and test on those."""
    sets = {name: split_set(scratch, name) for name in SETS if (scratch / f"{name}.npz").exists()}
    training_files = [file for name in train_on for file in sets[name][0]]
    checkpoints = scratch / "checkpoints" / "-".join(map(str, [*train_on, crop, epochs]))
    for method in methods:
        context = create_context(method, crop, epochs, checkpoints)
        network = train_network(training_files, context)
        for name, (_, tested) in sets.items():
            title = f"{method}, {' and '.join(train_on)} to {name}"
            print_results(title, tested, predict_files(network, tested, context))


@main.command("cross-validate")
@click.argument("scratch", type=PATH)
@click.argument("method", type=METHOD)
@click.option("--crop", default=256, help="The setting provenance.crop_pixels.")
def cross_validate(scratch, method, crop):
    """Train and test on the real clips alone, in three folds of repositories."""
    files, tested, predictions = load_files(scratch / "clips.npz"), [], []
    context = create_context(method, crop)
    for training_files, fold in split_folds(files):
        network = train_network(training_files, context)
        tested += fold
        predictions += predict_files(network, fold, context)
    print_results(f"{method}, clips cross-validated", tested, predictions)


if __name__ == "__main__":
    main()
