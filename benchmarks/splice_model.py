"""Regenerate the splice plugin's shipped calibration, from the development sources.

    python benchmarks/splice_model.py DATA EVERYDAY CACHE

Then `splice_detector.py --update-card` adds the error rates of the test sources.
"""

import argparse
from pathlib import Path

from forensix.bundles import Bundle
from forensix.engine.runner import Detector
from forensix.training.fitting import fit_bundle
from forensix_splice.methods import DEFAULT_METHOD
from forensix_splice.plugin import MODELS
from splice_cases import generate_cases, load_example
from splice_data import DEVELOPMENT

DESCRIPTION = (
    "Everyday voice memos, voice notes, calls, environmental clips and phone videos, untouched or "
    "with one simulated edit. Each group is a repository, a call or an upload."
)
TERMS = (
    "Files from public repositories, most without a stated licence; Harper Valley calls (Gridspace "
    "and Stanford, CC BY 4.0); Earnings-21 (Rev); "
    "ESC-50 (K. Piczak, CC BY-NC 3.0 and CC BY 3.0). The model holds "
    "five numbers derived from them, and no audio or video."
)


def build_model(data: Path, everyday: Path, cache: Path, out: Path) -> Bundle:
    detector = Detector.create("splice").with_method()
    examples = [
        load_example(detector, case, cache)
        for case in generate_cases(data, everyday, DEVELOPMENT, cache.resolve())
    ]
    return fit_bundle(examples, detector, DESCRIPTION, TERMS, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "everyday", "cache"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, default=MODELS / DEFAULT_METHOD)
    print(build_model(**vars(parser.parse_args())).card.parameters)
