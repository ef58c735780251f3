import json
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from enf_signals import RATE, analyze_file, list_times, make_block, make_hum, make_noise

from forensix.pipeline import Pipeline
from forensix.testing import cut, mains_hum, moving_pattern, remux, write_media
from forensix_enf.analyzers.phase.extraction import extract_features

RELEASED_MODELS = Path(__file__).parent / "data"


@pytest.fixture(scope="module")
def cut_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("cut") / "cut.wav"
    return write_media(path, sound=cut(mains_hum(20), 8000, 8, 9.2033))


def test_a_cut_in_an_mp4_is_found(tmp_path):
    samples = cut(mains_hum(20, 44100), 44100, 8, 9.2033)
    path = write_media(tmp_path / "cut.mp4", sound=samples, rate=44100, frames=moving_pattern(5))
    result = analyze_file(path)
    assert result.verdict == "discontinuous"
    assert list_times(result, "phase_step") == pytest.approx([8], abs=0.3)


def test_a_gap_in_the_timestamps_is_reported(tmp_path):
    whole = write_media(tmp_path / "whole.mka", sound=mains_hum(20), audio_codec="flac")
    path = remux(whole, tmp_path / "gap.mka", keep=lambda p: not 9 < p.pts * p.time_base < 10)
    result = analyze_file(path)
    assert result.status == "inconclusive"
    assert result.findings[0].kind == "gap"
    assert result.findings[0].start == pytest.approx(9, abs=0.6)


def test_a_gap_is_reported_without_hum_too(tmp_path):
    whole = write_media(tmp_path / "whole.m4a", sound=make_noise(8, rate=8000), rate=8000)
    result = analyze_file(remux(whole, tmp_path / "gap.mkv", keep=lambda p: p.pts != 4096))
    assert result.status == "not_applicable"
    assert [each.kind for each in result.findings] == ["gap"]


def test_concatenated_streams_are_not_continuous(tmp_path):
    parts = [
        write_media(
            tmp_path / f"{index}.ts", sound=samples, rate=8000, audio_codec="aac"
        ).read_bytes()
        for index, samples in enumerate(np.split(mains_hum(16), 2))
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    result = analyze_file(tmp_path / "joined.ts")
    assert result.status == "inconclusive"
    assert list_times(result, "join") == pytest.approx([8], abs=0.4)


def test_the_report_marks_the_cut_in_every_plot(cut_path):
    report = Pipeline(["enf"]).analyze(cut_path)
    rates, _, *plots = json.loads(report.to_json(sections=True))["results"]["enf"]["sections"]
    assert len(rates["rows"]) == 4
    assert all("steady room noise" in row[0] for row in rates["rows"])
    assert {each["type"] for each in plots} == {"image", "series"}
    assert all(each["marks"] == pytest.approx([8], abs=0.3) for each in plots)
    phase = next(each["lines"]["phase"] for each in plots if "phase" in each.get("lines", ()))
    assert phase[10] - phase[5] == pytest.approx(360 * (50 * 1.2033 % 1), abs=10)


@pytest.mark.parametrize(("nominal", "expected"), [("50", "ok"), ("60", "not_applicable")])
def test_the_nominal_setting_restricts_the_search(cut_path, nominal, expected):
    assert analyze_file(cut_path, **{"enf.nominal_hz": nominal}).status == expected


def test_a_file_without_audio_is_not_applicable(tmp_path):
    result = analyze_file(write_media(tmp_path / "video.mp4", frames=moving_pattern(3)))
    assert result.status == "not_applicable"
    assert result.details == {"nominal_hz": None}


@pytest.mark.parametrize("model", ["phase_format_1", "svm_format_1"])
@pytest.mark.parametrize(("lost_s", "expected"), [(0, "continuous"), (1.007, "discontinuous")])
def test_models_of_the_first_release_still_predict(tmp_path, model, lost_s, expected):
    hum = mains_hum(5 + lost_s, 1000, harmonics={1: 0.5}, noise=0.001, seed=9)
    path = write_media(tmp_path / "a.wav", sound=cut(hum, 1000, 2.5, 2.5 + lost_s), rate=1000)
    assert analyze_file(path, RELEASED_MODELS / model).verdict == expected


@pytest.mark.slow
def test_a_subprocess_gives_the_same_result(cut_path, monkeypatch):
    expected = analyze_file(cut_path)
    monkeypatch.setenv("FORENSIX_THREADS", "2")
    monkeypatch.setattr("forensix_enf.extraction.SUBPROCESS_MIN_DURATION_S", 10)
    result = analyze_file(cut_path)
    assert result.verdict == "discontinuous"
    assert result.findings == expected.findings


class BlockingExecutor(ThreadPoolExecutor):
    """Finishes each call before it returns, so that the memory in use does not depend on timing."""

    def submit(self, *arguments):
        future = super().submit(*arguments)
        future.result()
        return future


@pytest.mark.slow
def test_memory_does_not_grow_with_duration(monkeypatch):
    monkeypatch.setattr("forensix_enf.features.observations.ThreadPoolExecutor", BlockingExecutor)
    hum, used_bytes = make_hum(np.full(4 * RATE, 50.0)), []

    def generate_blocks():
        for index in range(15 * 13):
            used_bytes.append(tracemalloc.get_traced_memory()[0])
            yield make_block(hum + make_noise(4, index), 4.0 * index, None if index else "start")

    tracemalloc.start()
    features = extract_features(generate_blocks())
    tracemalloc.stop()
    assert features["nominal"] == 50
    assert max(used_bytes) < max(used_bytes[: 15 * 4]) + 1e6  # nine minutes would take 2.6 MB
