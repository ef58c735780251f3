from dataclasses import replace

import numpy as np
import pytest

from forensix.results import Result
from forensix_camera_model.analyzers.cameras import ReferenceCamera
from forensix_camera_model.analyzers.content.open_set import Decision
from forensix_camera_model.analyzers.sensor.inference import Comparison
from forensix_camera_model.inference import Fusion

MODE = "1080 hevc 44100 original"
SEIZED = ReferenceCamera("seized phone", ["Apple iPhone 13"], [MODE], scene_count=5)
GALAXY = ReferenceCamera("Galaxy S9", [], [MODE], scene_count=5)
UNKNOWN = {"is_unknown": True, "is_far": True}


def fuse_evidence(camera, maker=None, claimed=None, second=GALAXY, sensor=None, **changes):
    is_supported = bool(maker and claimed)
    structure = Result(
        status="ok" if maker else "inconclusive",
        verdict=claimed if is_supported else maker,
        summary="",
        details={
            "maker": maker,
            "claimed": claimed,
            "basis": ["container"] * bool(maker) + ["tags"] * is_supported,
            "candidates": [],
            "original": "consistent" if maker else "inconsistent",
        },
    )
    probabilities = np.roll([0.99, 0.01], camera)
    decision = Decision(probabilities, 0.95, False, {"picture": probabilities}, np.zeros(0))
    decision = replace(decision, **changes)
    return Fusion(structure, decision, [SEIZED, second], MODE, sensor or {}).build_result()


@pytest.mark.parametrize(
    ("evidence", "verdict", "basis", "disagrees"),
    [
        ((0, "Apple", "Apple iPhone 13"), "seized phone", ["picture", "container", "tags"], False),
        ((1, "Android"), "Galaxy S9", ["picture", "container"], False),
        ((0, "Android"), None, [], True),
        ((0, "Apple", "Apple iPhone 7"), None, [], True),
        ((1, None, "Apple iPhone 7"), "Galaxy S9", ["picture"], True),
    ],
    ids=["all agree", "android", "other maker", "other model", "unsupported tags"],
)
def test_one_verdict_from_all_the_evidence(evidence, verdict, basis, disagrees):
    result = fuse_evidence(*evidence)
    assert result.verdict == verdict
    assert result.details["basis"] == basis
    assert any(finding.kind == "disagreement" for finding in result.findings) == disagrees


def test_an_outlier_modality_withholds_the_verdict():
    assert fuse_evidence(0, outlier_modalities=("picture",)).status == "inconclusive"


def test_audio_alone_is_qualified_and_yields_to_the_tags():
    scores = {"picture": np.array([0.4, 0.6]), "sound": np.array([0.99, 0.01])}
    alone = fuse_evidence(0, by_modality=scores)
    assert alone.details["basis"] == ["sound"]
    assert "can be replaced" in alone.summary
    assert fuse_evidence(0, None, "Sony ILCE-7M3", by_modality=scores).status == "inconclusive"


def test_a_distant_video_under_covered_conditions_excludes_the_cameras():
    result = fuse_evidence(0, "Apple", "Apple iPhone 13", **UNKNOWN)
    assert result.details["content"]["none_of_these"]
    assert [finding.kind for finding in result.findings] == ["disagreement", "none_of_these"]
    assert result.answers[-1].text == "None of the references"


@pytest.mark.parametrize(
    "changes",
    [
        {"is_comparable": False},
        {"platform": "whatsapp"},
        {"is_far": False},
        {"second": ReferenceCamera("Galaxy S9", [], ["720 h264 48000 original"], scene_count=5)},
        {"second": ReferenceCamera("Galaxy S9", [], [MODE], scene_count=1)},
    ],
    ids=["bit rate", "platform copy", "small margin", "other mode", "one scene"],
)
def test_no_camera_is_excluded_outside_the_references_conditions(changes):
    result = fuse_evidence(0, "Apple", "Apple iPhone 13", **UNKNOWN | changes)
    assert result.status == "inconclusive"
    assert not result.details["content"]["none_of_these"]
    assert "excludes no camera" in result.summary
    assert result.findings == []


def test_a_lens_match_attributes_novelty_to_the_scene():
    sensor = {SEIZED.name: Comparison("match")}
    result = fuse_evidence(0, sensor=sensor, is_unknown=True, known_probability=0.05)
    assert result.verdict == SEIZED.name
    assert result.details["basis"] == ["picture", "sensor metadata"]


@pytest.mark.parametrize(
    ("sensor", "changes"),
    [
        ({SEIZED.name: Comparison("match")}, UNKNOWN),
        ({SEIZED.name: Comparison("conflict")}, {}),
        ({GALAXY.name: Comparison("match")}, {}),
    ],
    ids=["content far away", "another lens", "another camera's lens"],
)
def test_sensor_metadata_that_contradicts_the_content_withholds_the_verdict(sensor, changes):
    certain = {"probabilities": np.array([0.9999, 0.0001]), "known_probability": 0.9999}
    result = fuse_evidence(0, sensor=sensor, **certain | changes)
    assert result.status == "inconclusive"
    assert [finding.kind for finding in result.findings] == ["disagreement"]


def test_a_lens_that_the_background_shares_does_not_favour_the_camera():
    background = ReferenceCamera("background", [])
    sensor = dict.fromkeys([SEIZED.name, background.name], Comparison("match"))
    result = fuse_evidence(1, second=background, sensor=sensor, background=1)
    assert result.status == "inconclusive"


def test_the_background_is_never_the_verdict():
    result = fuse_evidence(1, second=ReferenceCamera("background", []), background=1)
    assert result.status == "inconclusive"
    assert "closer to the background population than to seized phone" in result.summary
