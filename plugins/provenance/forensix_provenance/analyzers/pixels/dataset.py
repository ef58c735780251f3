"""The training data of the networks: each file's patches, or features computed from them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from torch import nn

from forensix.context import Context
from forensix.training.loop import infer
from forensix.utils import progress
from forensix.utils.arrays import Array
from forensix_provenance.analyzers.pixels.extraction import PATCH_PIXELS

_MACROBLOCK_PIXELS = 16
_INFERENCE_BATCH = 4  # larger ones fall out of the processor's cache


@dataclass(frozen=True)
class PatchDataset:
    read: Callable[[int], Array]
    """Returns the rows of a file, by its index."""
    counts: Mapping[int, int]
    """The row count of each file in this dataset."""
    targets: Array
    """The class index of every file, selected or not."""
    crop_pixels: int | None = None
    """If set, training batches are augmented and cropped to this side."""

    @cached_property
    def _rows(self) -> list[tuple[int, int]]:
        return [(file, row) for file, count in self.counts.items() for row in range(count)]

    def __len__(self) -> int:
        return len(self._rows)

    def batch(self, rows: Array, random: np.random.Generator | None) -> tuple[Array, ...]:
        selected_rows = [self._rows[row] for row in rows]
        inputs = [self.read(file)[row] for file, row in selected_rows]
        if random and self.crop_pixels:
            inputs = [crop_patch(patch, self.crop_pixels, random) for patch in inputs]
        return np.stack(inputs), self.targets[[file for file, _ in selected_rows]]

    def select_files(self, files: Iterable[int]) -> PatchDataset:
        return replace(self, counts={file: self.counts[file] for file in files})

    def select_frames(self, frames: slice) -> PatchDataset:
        return replace(self, read=lambda file: self.read(file)[:, frames])

    def apply_network(self, network: nn.Module, context: Context[Any]) -> PatchDataset:
        """Return a dataset of the outputs of `network` for the same files."""
        outputs = {
            file: infer(network, self.select_files([file]), context, _INFERENCE_BATCH).numpy()
            for file in progress.track_items(list(self.counts), "Running the network")
        }
        return PatchDataset(outputs.__getitem__, self.counts, self.targets)


def crop_patch(patch: Array, side: int, random: np.random.Generator) -> Array:
    """Crop `patch` (frames, rows, columns) and flip it at random, keeping the macroblock grid."""
    position_count = (PATCH_PIXELS - side) // _MACROBLOCK_PIXELS + 1
    top, left = _MACROBLOCK_PIXELS * random.integers(position_count, size=2)
    flipped_axes = tuple(axis for axis in (1, 2) if random.integers(2))
    return np.flip(patch[:, top : top + side, left : left + side], flipped_axes)
