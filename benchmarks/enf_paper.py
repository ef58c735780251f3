"""The three tables of the enf paper, by its own method, on mains and microphone recordings.

Usage: python benchmarks/enf_paper.py DATA/enf
"""

import argparse
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from enf_data import list_manifest_rows
from forensix.engine.runner import Detector
from forensix.media import read_audio
from forensix.utils.arrays import Array
from forensix_enf.analyzers.wavelet.extraction import (
    STFT_RATE,
    CentroidTracker,
    compute_wavelet_detail,
    fit_autoregression,
)
from forensix_enf.analyzers.wavelet.training import cross_validate
from forensix_enf.datasets.edits import Edit, make_edited_clip, make_untouched_clip
from forensix_enf.methods import METHODS

KINDS = {"mains": ("power", "power_reference"), "microphone": ("mic_hum", "mic_hum_unmeasurable")}
PAPER_EDITS: dict[str, Edit] = {"deletion": "deletion", "copy": "append", "splice": "splice"}
DURATIONS_S = (5, 15, 25, 35, 45)
JOIN_COUNTS = (1, 3, 5, 7)
JOIN_TABLE_DURATION_S = 15  # the paper gives no duration for its third table

type Source = tuple[Array, int]
"""Samples at `STFT_RATE`, and the nominal frequency."""


def read_sources(data: Path, kind: str) -> list[Source]:
    return [
        (read_audio(data / row["file"], STFT_RATE).samples, int(row["nominal_hz"]))
        for row in list_manifest_rows(data, *KINDS[kind])
    ]


def measure_accuracy(
    sources: Sequence[Source],
    edit: Edit,
    pair_count: int,
    method: str,
    seconds: int = 5,
    **options: Any,
) -> str:
    """Return the mean and standard deviation of the accuracy over five folds, in percent.

    Recordings are held out, except as the donor of a splice.
    """
    rng, rows, groups = np.random.default_rng(0), [], []
    for (index, (samples, nominal)), _ in product(enumerate(sources), range(pair_count)):
        donors = [other for other, hz in sources if hz == nominal and other is not samples]
        donor = donors[rng.integers(len(donors))]
        for clip in (
            make_untouched_clip(samples, STFT_RATE, seconds, rng),
            make_edited_clip(samples, STFT_RATE, seconds, rng, edit, donor=donor, **options),
        ):
            signal = CentroidTracker(nominal).push_samples(clip.samples).signal
            rows.append(fit_autoregression(compute_wavelet_detail(signal)))
            groups.append(str(index))
    is_edited = np.arange(len(rows)) % 2 == 1
    context = Detector.create("enf", {}, "cpu").with_method(method, None).context
    kind = METHODS[method].wavelet_classifier
    _, accuracies = cross_validate(kind, np.array(rows), is_edited, groups, context)
    return f"{100 * accuracies.mean():.0f} ± {100 * accuracies.std(ddof=1):.0f}"


def print_table(
    title: str,
    sources: Mapping[str, Sequence[Source]],
    pair_count: int,
    columns: Mapping[str, Mapping[str, Any]],
) -> None:
    print(f"\n{title}\n\n| Recordings | Edit | {' | '.join(columns)} |")
    print("|---" * (len(columns) + 2) + "|")
    for kind, (name, edit) in product(sources, PAPER_EDITS.items()):
        cells = [measure_accuracy(sources[kind], edit, pair_count, **c) for c in columns.values()]
        print(f"| {kind} | {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with manifest.csv")
    parser.add_argument("--pairs", type=int, default=20, help="clips of each class per recording")
    parser.add_argument("--methods", default="svm,knn,dnn", help="the classifiers of table 1")
    options = parser.parse_args()
    sources = {kind: read_sources(options.data, kind) for kind in KINDS}
    for kind, found in sources.items():
        print(f"{kind}: {len(found)} recordings, {2 * options.pairs * len(found)} clips a cell")
    by_method = {method: {"method": method} for method in options.methods.split(",")}
    by_method["svm, 1 s edits"] = {"method": "svm", "edit_seconds": 1}
    by_duration = {f"{s} s": {"method": "svm", "seconds": s} for s in DURATIONS_S}
    by_joins = {
        str(count): {"method": "svm", "seconds": JOIN_TABLE_DURATION_S, "join_count": count}
        for count in JOIN_COUNTS
    }
    print_table("Table 1: by classifier, 5 s clips", sources, options.pairs, by_method)
    print_table("Table 2: by duration, SVM", sources, options.pairs, by_duration)
    print_table(
        f"Table 3: by joins, SVM, {JOIN_TABLE_DURATION_S} s", sources, options.pairs, by_joins
    )


if __name__ == "__main__":
    main()
