"""Copied audio, and digital silence."""

import numpy as np
import pytest
from splice_media import analyze_file, list_kinds, make_speech

from forensix.testing import write_media

RATE = 8000


def analyze_samples(directory, samples, suffix="wav"):
    return analyze_file(write_media(directory / f"a.{suffix}", sound=samples, rate=RATE))


@pytest.mark.parametrize("suffix", ["wav", "m4a"])
def test_a_copy_is_located_with_its_source(tmp_path, suffix):
    samples = make_speech(8, RATE)
    samples[6 * RATE + 3 :][: RATE // 2] = samples[RATE:][: RATE // 2]
    result = analyze_samples(tmp_path, samples, suffix)
    assert list_kinds(result) == ["audio_copy"]
    assert result.findings[0].span == pytest.approx((6, 6.5), abs=0.07)
    assert "from 0:01.0" in result.findings[0].text
    assert result.answers[0].text == "Copy at 0:06.0"


def test_a_repeat_as_short_as_an_audio_buffer_is_no_edit(tmp_path):
    samples = make_speech(8, RATE)
    samples[6 * RATE :][: RATE * 7 // 20] = samples[RATE:][: RATE * 7 // 20]
    assert analyze_samples(tmp_path, samples).status == "inconclusive"


def test_comfort_noise_from_one_buffer_is_a_loop(tmp_path):
    samples = make_speech(14, RATE)
    noise = np.resize(make_speech(2, RATE, seed=1), len(samples))
    for start in (1, 5, 11):
        samples[start * RATE :][:RATE] = noise[start * RATE :][:RATE]
    result = analyze_samples(tmp_path, samples)
    assert result.status == "inconclusive"
    assert list_kinds(result, "remark") == ["audio_loop"]


def test_a_ring_tone_played_twice_in_a_room_is_no_copy(tmp_path):
    time = np.arange(RATE) / RATE
    melody = 0.2 * np.sin(2 * np.pi * np.array([523, 659, 784, 659])[(4 * time).astype(int)] * time)
    samples = make_speech(8, RATE)
    samples[RATE:][:RATE] += melody
    samples[5 * RATE :][:RATE] += melody
    assert analyze_samples(tmp_path, samples).status == "inconclusive"


@pytest.mark.parametrize("suffix", ["wav", "m4a"])
def test_inserted_silence_is_located(tmp_path, suffix):
    samples = np.insert(make_speech(8, RATE), 3 * RATE, np.zeros(RATE))
    result = analyze_samples(tmp_path, samples, suffix)
    assert list_kinds(result) == ["digital_silence"]
    assert result.findings[0].span == pytest.approx((3, 4), abs=0.25)


def test_the_silence_between_two_beeps_is_no_edit(tmp_path):
    beep = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(3 * RATE) / RATE)
    assert analyze_samples(tmp_path, np.r_[beep, np.zeros(RATE), beep]).status == "inconclusive"


def test_a_noise_gate_is_a_remark(tmp_path):
    samples = make_speech(12, RATE)
    frames = samples.reshape(-1, 400)
    frames[frames.std(axis=1) < 0.005] = 0
    result = analyze_samples(tmp_path, samples)
    assert result.status == "inconclusive"
    assert list_kinds(result, "remark") == ["gated_silence"]


def test_a_call_that_is_muted_three_times_is_a_remark(tmp_path):
    samples = make_speech(12, RATE)
    for start in (2, 5, 9):
        samples[start * RATE :][:RATE] = 0
    result = analyze_samples(tmp_path, samples)
    assert result.status == "inconclusive"
    assert list_kinds(result, "remark") == ["gated_silence"]


@pytest.mark.parametrize(("start", "seconds"), [(0, 1), (0.2, 0.5), (3, 0.08), (7, 1)])
def test_silence_at_the_ends_or_of_lost_packets_is_no_edit(tmp_path, start, seconds):
    samples = make_speech(8, RATE)
    samples[round(start * RATE) :][: round(seconds * RATE)] = 0
    assert analyze_samples(tmp_path, samples).status == "inconclusive"
