"""Find edits in audio and video without mains hum.

Compressed audio keeps a faint, regular grid even after it is saved again, and a cut shifts that
grid. The detector also looks for audio that occurs twice, for inserted silence, and for video whose
motion jumps, freezes or repeats. It cannot tell why a change was made. Many edits leave none of
these traces, so finding nothing does not show that a file is unedited.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from forensix import hookimpl
from forensix.results import WAS_EDITED
from forensix_splice.methods import DEFAULT_METHOD, METHODS

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence

    from forensix.bundles import Trained
    from forensix.context import Context, Kernel
    from forensix.dataset import Example, Outcome
    from forensix.media import AudioBlock, Frame, Media, Needs
    from forensix.results import ErrorRate, Result
    from forensix.sections import Section
    from forensix_splice.analyzers import Features
    from forensix_splice.settings import SpliceSettings

API_VERSION = 1
QUESTIONS = (WAS_EDITED,)
MODELS = Path(__file__).parent / "models"


@hookimpl
def needs(media: Media, context: Context[SpliceSettings]) -> Needs:
    from forensix_splice.extraction import get_needs

    return get_needs(media, context.settings)


@hookimpl
def extract(
    media: Media, decoded: Iterator[Frame | AudioBlock], context: Context[SpliceSettings]
) -> Features:
    from forensix_splice.extraction import extract_features

    return extract_features(media, decoded, context)


@hookimpl
def train(examples: Sequence[Example]) -> Trained:
    from forensix_splice.training import train_model

    return train_model(examples)


@hookimpl
def predict(features: Features, context: Context[SpliceSettings]) -> Result:
    from forensix_splice.inference import load_calibration, predict_result

    assert context.model, "the core loads the shipped model unless the user names another"
    return predict_result(features, load_calibration(context.model))


@hookimpl
def report(result: Result) -> Sequence[Section]:
    from forensix_splice.report import build_sections

    return build_sections(result)


@hookimpl
def evaluate(outcomes: Sequence[Outcome], data: str) -> Sequence[ErrorRate]:
    from forensix_splice.evaluation import compute_error_rates

    return compute_error_rates(outcomes, data)


@hookimpl
def register_settings() -> type[SpliceSettings]:
    from forensix_splice.settings import SpliceSettings

    return SpliceSettings


@hookimpl
def register_models() -> Mapping[str, Path]:
    return {DEFAULT_METHOD: MODELS / DEFAULT_METHOD}


@hookimpl
def register_methods() -> Sequence[str]:
    return list(METHODS)


@hookimpl
def register_kernels() -> Mapping[str, Kernel]:
    from forensix.context import Kernel, lazily

    implementations = (
        lazily(f"forensix_splice.kernels.{module}:sum_phase_harmonics")
        for module in ("reference", "triton")
    )
    band_peaks = Kernel(
        lazily("forensix.dsp.hashing:find_band_peaks"),
        lazily("forensix_splice.kernels.triton:find_band_peaks"),
    )
    return {"phase_harmonics": Kernel(*implementations), "band_peaks": band_peaks}
