"""Measure the splice detector on the sources that the calibration did not use.

python benchmarks/splice_detector.py DATA EVERYDAY CACHE [--update-card]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np

from forensix.engine.runner import Detector
from forensix.results import ErrorRate, Result
from forensix.training.metrics import cllr, proportion
from forensix_splice.methods import DEFAULT_METHOD, EDITED
from forensix_splice.plugin import MODELS
from splice_cases import Case, generate_cases, load_example
from splice_data import SPLITS, TEST, UNEDITED_POPULATIONS

TOLERANCE_SECONDS = 0.25


def is_located(case: Case, result: Result) -> bool:
    """Whether the verdict is `edited`, and a finding that supports it is at the edit."""
    for finding in result.findings:
        start, end = finding.span
        if finding.kind == "grid_shift":
            start = end = (start + end) / 2
        is_at_edit = start - TOLERANCE_SECONDS <= case.edit_time <= end + TOLERANCE_SECONDS
        if finding.role == "sign" and not finding.weak and is_at_edit:
            return True
    return False


def print_table(outcomes: list[tuple[Case, Result]]) -> None:
    """Print one row per condition, and for video edits one over all encoders and all shots."""
    rows = defaultdict(list)
    for case, result in outcomes:
        rows[case.condition].append((case, result))
        if case.condition.endswith(("x264", "x265", "VP9")):
            rows[case.condition.split(", saved")[0]].append((case, result))
            rows[case.condition.split()[0]].append((case, result))
    print("| Condition | Files | Sources | Called edited | Located |\n|---|---|---|---|---|")
    for condition, members in sorted(rows.items()):
        groups = {case.group for case, _ in members}
        called = sum(result.verdict == EDITED for _, result in members)
        located = sum(case.edit_time is not None and is_located(case, r) for case, r in members)
        counts = " | ".join(f"{count} ({count / len(members):.0%})" for count in (called, located))
        print(f"| {condition} | {len(members)} | {len(groups)} | {counts} |")


def compute_rates(outcomes: list[tuple[Case, Result]]) -> list[ErrorRate]:
    untouched = [r for c, r in outcomes if c.condition in UNEDITED_POPULATIONS]
    copies = [r for c, r in outcomes if c.is_simulated and c.edit_time is None]
    edited = [r for c, r in outcomes if c.edit_time is not None]
    source = "everyday recordings outside all fitting (optimistic: four rules were revised on them)"
    rates = [
        proportion(f"{name} called {EDITED}", [r.verdict == EDITED for r in results], data)
        for name, results, data in (
            ("untouched files", untouched, source),
            ("unedited re-encoded files", copies, f"simulated copies of {source}"),
            ("edited files", edited, f"simulated edits of {source}"),
        )
    ]
    scores = [result.score for result in (*untouched, *copies, *edited)]
    is_edited = np.arange(len(scores)) >= len(untouched) + len(copies)
    cost = round(cllr(is_edited, scores), 4)
    return [*rates, ErrorRate("Cllr", cost, len(scores), "all of those, simulated edits included")]


def measure_detector(
    data: Path, everyday: Path, cache: Path, split: str, update_card: bool
) -> None:
    detector = Detector.create("splice").with_model()
    cases = generate_cases(data, everyday, split, cache.resolve())
    outcomes = [
        (case, detector.predict_result(load_example(detector, case, cache).features))
        for case in cases
    ]
    print_table(outcomes)
    for case, result in outcomes:
        if case.edit_time is None and result.verdict:
            print(case.condition, Path(case.path).name, result.findings[0].kind, result.score)
    rates = compute_rates(outcomes)
    print(*rates, sep="\n")
    if update_card:
        detector.context.model.with_error_rates(rates).save(MODELS / DEFAULT_METHOD)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "everyday", "cache"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--split", choices=SPLITS, default=TEST)
    parser.add_argument("--update-card", action="store_true")
    measure_detector(**vars(parser.parse_args()))
