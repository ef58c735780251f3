"""Results, settings, training and evaluation."""

from pathlib import Path

import numpy as np
import pytest
from splice_media import analyze_file, make_scene, make_speech

from forensix.errors import ForensixError
from forensix.testing import write_media
from forensix.training.evaluation import evaluate
from forensix.training.fitting import train
from forensix_splice.training import fit_calibration

RATE = 8000


def write_dataset(directory, count):
    """Write `count` untouched recordings, and each of them with a copy."""
    rows = ["file,label,group"]
    for seed in range(count):
        samples = make_speech(2, RATE, seed)
        for label in ("untouched", "edited"):
            write_media(directory / f"{label}{seed}.wav", sound=samples, rate=RATE)
            rows.append(f"{label}{seed}.wav,{label},{seed}")
            samples[-RATE * 3 // 4 :][: RATE // 2] = samples[RATE // 4 :][: RATE // 2]
    (directory / "files.csv").write_text("\n".join(rows))
    return directory / "files.csv"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "a.mp4"
    return write_media(path, frames=make_scene(50), sound=make_speech(2, RATE), rate=RATE)


def test_finding_nothing_never_clears_a_file(clip):
    result = analyze_file(clip)
    assert result.status == "inconclusive"
    assert -1 < result.score < 0
    assert result.answers[0].assessment == "neutral"
    assert "s of audio" in result.summary
    assert "50 video frames" in result.summary


@pytest.mark.parametrize(
    ("name", "excluded", "included"),
    [("audio", "audio_seconds", "video_frames"), ("video", "video_frames", "audio_seconds")],
)
def test_a_setting_leaves_out_one_stream(clip, name, excluded, included):
    details = analyze_file(clip, settings={f"splice.{name}": False}).details
    assert details[excluded] == 0
    assert details[included] > 0


def test_a_still_image_is_not_applicable(tmp_path):
    path = write_media(tmp_path / "a.mp4", frames=make_scene(1))
    assert analyze_file(path).status == "not_applicable"


def test_the_threshold_rises_over_strong_traces_in_untouched_files():
    strengths = np.r_[np.linspace(0, 1.2, 50), np.full(50, 3)]
    calibration = fit_calibration(strengths, np.arange(100) >= 50)
    assert not calibration.indicates_edit(1.2)
    assert calibration.indicates_edit(1.4)


@pytest.mark.slow
def test_a_trained_model_is_evaluated(tmp_path):
    dataset = write_dataset(tmp_path, 13)
    bundle = train("splice", dataset, tmp_path / "model")
    expected = {"untouched files called edited": 0, "edited files called edited": 1}
    assert {rate.measure: rate.value for rate in bundle.card.error_rates} == expected
    rates = evaluate("splice", dataset, model=tmp_path / "model").rates
    assert {rate.measure: rate.value for rate in rates if rate.measure in expected} == expected


def test_a_stored_model_of_format_1_predicts(tmp_path):
    write_dataset(tmp_path, 1)
    model = {"splice": Path(__file__).parent / "data" / "stored_model"}
    assert analyze_file(tmp_path / "edited0.wav", models=model).verdict == "edited"
    assert analyze_file(tmp_path / "untouched0.wav", models=model).verdict is None


def test_training_names_the_files_that_it_lacks(tmp_path):
    with pytest.raises(ForensixError, match="10 files of each class, not 2 untouched and 2 edited"):
        train("splice", write_dataset(tmp_path, 2), tmp_path / "model")
