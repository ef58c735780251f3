"""Date one file, outside `forensix analyze`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from forensix.engine.runner import Detector
from forensix.errors import MediaError, NotApplicableError
from forensix.media import Media
from forensix.results import Finding
from forensix_enf.analyzers.dating.inference import date_features
from forensix_enf.analyzers.dating.reference import Reference
from forensix_enf.analyzers.dating.results import Dating


def analyze_recording(path: Path) -> tuple[Mapping[str, Any], Sequence[Finding]]:
    """Return the detector's features and findings: an edited recording has no single date."""
    detector = Detector.create("enf").with_model()
    try:
        features = detector.extract_features(Media(path))
    except (MediaError, NotApplicableError) as error:
        raise MediaError(f"{path}: {error}") from error
    return features, detector.predict_result(features).findings


def date_recording(path: Path, references: Sequence[Reference]) -> Dating:
    return date_features(*analyze_recording(path), references)
