"""Export of a dataset's features, for use outside forensix."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from forensix.engine.redaction import is_location, is_prompt
from forensix.engine.runner import Detector
from forensix.errors import ForensixError
from forensix.rendering.csv_text import Cell, render_csv
from forensix.settings import Overrides
from forensix.training.datasets.readers import get_relative_name
from forensix.training.examples import load_examples
from forensix.training.fitting import select_items
from forensix.utils.arrays import Array
from forensix.utils.files import check_output_directory, replace_atomically, write_atomically

INDEX_FILE = "features.csv"


def export_features(
    plugin: str,
    dataset: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    method: str | None = None,
    settings: Overrides | None = None,
    device: str = "auto",
) -> Path:
    """Write the features that `method` trains on to `out`, and return the index file's path.

    Each file gets `SHA256.npz`, whose keys are paths into the features, such as `features/phase/0`.
    """
    detector = Detector.create(plugin, settings, device)
    detector = detector.with_method(method) if method or detector.plugin.methods else detector
    check_output_directory(Path(out))
    examples, _ = load_examples(select_items(dataset, detector), detector)
    if not examples:
        raise ForensixError(f"no file in the dataset {dataset} could be used")
    columns = list(dict.fromkeys(column for example in examples for column in example.columns))
    rows: list[list[Cell]] = [["file", "label", "group", "features", *columns]]
    for example in examples:
        name = f"{example.sha256}.npz"
        with replace_atomically(Path(out, name), ".npz") as temporary:
            arrays: dict[str, Any] = dict(_flatten_features(example.features, ""))
            np.savez_compressed(temporary, **arrays)
        file = get_relative_name(example, Path(dataset))
        rows.append([file, example.label, example.group, name, *map(example.columns.get, columns)])
    write_atomically(Path(out, INDEX_FILE), render_csv(rows))
    return Path(out, INDEX_FILE)


def _flatten_features(node: Any, path: str) -> Iterator[tuple[str, Array]]:
    """Yield (path, array) for each leaf, except None and text that holds a location or a prompt."""
    if isinstance(node, list) and not all(isinstance(item, int | float) for item in node):
        node = dict(enumerate(node))
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _flatten_features(child, f"{path}/{key}")
    elif isinstance(node, str) and (is_location(path, node) or is_prompt(path, node)):
        return
    elif node is not None:
        yield f"features{path}", np.asarray(node)
