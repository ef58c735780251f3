"""Training a model from labelled examples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from forensix.bundles import Trained
from forensix.context import Context
from forensix.dataset import Example
from forensix.utils import progress
from forensix_dubbing.analyzers.lip_synthesis.inference import stack_samples
from forensix_dubbing.analyzers.lip_synthesis.training import MouthClip, train_probe
from forensix_dubbing.analyzers.synchrony.pairs import Pair, extract_pairs
from forensix_dubbing.analyzers.synchrony.training import train_synchrony
from forensix_dubbing.datasets import is_genuine, is_regenerated
from forensix_dubbing.settings import DubbingSettings


def train_model(examples: Sequence[Example], context: Context[DubbingSettings]) -> Trained:
    """Fit synchrony to the genuine clips, and the lip-synthesis probe if any are regenerated."""
    pairs: list[Pair] = []
    for example in filter(is_genuine, examples):
        example_pairs = list(extract_pairs(example.features, example.group))
        if not example_pairs:
            progress.emit_warning(f"{example.path} shows no face with speech to learn timing from")
        pairs += example_pairs
    trained = train_synchrony(pairs, context)
    if not any(map(is_regenerated, examples)):
        return trained
    probe, rates = train_probe(list(_list_mouth_clips(examples)), context.seed)
    arrays = {**trained.arrays, **probe.arrays}
    return replace(trained, arrays=arrays, error_rates=[*trained.error_rates, *rates])


def _list_mouth_clips(examples: Sequence[Example]) -> Iterator[MouthClip]:
    for example in examples:
        if (mouths := stack_samples(example.features["mouths"])) is None:
            continue
        if is_regenerated(example):
            yield MouthClip(
                mouths.features, mouths.detail, example.group, example.columns.get("method", "")
            )
        elif is_genuine(example):
            yield MouthClip(mouths.features, mouths.detail, example.group, None)
