import re

import numpy as np
import pytest
from enf_signals import (
    RATE,
    analyze_blocks,
    analyze_samples,
    list_times,
    make_block,
    make_hum,
    make_noise,
    make_room,
    make_tone,
)

from forensix.results import WAS_EDITED
from forensix.testing import cut


@pytest.mark.parametrize("nominal", [50, 60])
@pytest.mark.parametrize("seconds", [5, 40])
def test_untouched_hum_is_continuous(nominal, seconds):
    result = analyze_samples(make_room(seconds, nominal_hz=nominal))
    assert result.verdict == "continuous"
    assert result.findings == []
    assert result.score < 0
    assert result.details["nominal_hz"] == nominal
    assert result.details["harmonics"] == [2, 4, 6]
    assert [answer.assessment for answer in result.answers] == ["reassuring"]


@pytest.mark.parametrize(("seconds", "time"), [(6, 2.5), (40, 12.4), (200, 78.0), (200, 150.3)])
def test_a_cut_is_found_once_and_located(seconds, time):
    result = analyze_samples(cut(make_room(seconds), RATE, time, time + 1.2033))
    assert result.verdict == "discontinuous"
    assert list_times(result, "phase_step") == pytest.approx([time], abs=0.3)


def test_every_cut_is_located():
    samples = make_room(60)
    for time in (45, 30, 9):
        samples = cut(samples, RATE, time, time + 1.0033)
    result = analyze_samples(samples)
    assert sorted(list_times(result, "phase_step")) == pytest.approx([9, 29, 43], abs=0.3)
    assert result.answers[0].text.endswith("(+2)")


@pytest.mark.parametrize("lost_samples", [3, 8])
def test_a_cut_names_the_dropout_that_would_look_the_same(lost_samples):
    result = analyze_samples(np.delete(make_room(30), np.s_[15 * RATE : 15 * RATE + lost_samples]))
    shift_ms, period_ms = map(float, re.findall(r"([\d.]+) ms", result.findings[0].text))
    assert shift_ms == pytest.approx(1000 * lost_samples / RATE, abs=0.3)
    assert period_ms == 10
    (answer,) = result.answers
    assert answer.question == WAS_EDITED
    assert answer.assessment == "alteration"
    assert "milliseconds lost" in answer.caveat
    assert answer.caveat not in result.summary


def test_recurring_dropouts_are_inconclusive():
    samples = make_room(60)
    for time in range(56, 0, -8):
        samples = cut(samples, RATE, time, time + 0.0033)
    result = analyze_samples(samples)
    assert result.status == "inconclusive"
    assert "Repeated dropouts" in result.summary
    assert len(list_times(result, "possible_step")) == 7


def test_a_copy_of_whole_cycles_is_found_by_its_repeated_noise():
    samples = make_hum(np.full(30 * RATE, 50.0)) + make_noise(30)
    result = analyze_samples(np.r_[samples[: 14 * RATE], samples[12 * RATE :]])
    assert result.verdict == "discontinuous"
    assert list_times(result, "repeat") == pytest.approx([14], abs=0.3)


def test_a_splice_of_two_rooms_is_found():
    other = make_room(10, seed=1, nominal_hz=50.03, harmonics={2: 0.006, 4: 0.004}, noise=0.012)
    result = analyze_samples(np.r_[make_room(10), other])
    assert result.verdict == "discontinuous"
    assert list_times(result, "phase_step") == pytest.approx([10], abs=0.3)


def test_a_loop_played_over_the_room_is_no_copy():
    loop = make_noise(2, level=0.05) * np.hanning(2 * RATE)
    samples = make_room(30)
    for time in (5, 17):
        samples[time * RATE : (time + 2) * RATE] += loop
    result = analyze_samples(samples)
    assert result.details["nominal_hz"] == 50
    assert result.verdict != "discontinuous"


def test_a_frequency_step_is_not_continuous():
    result = analyze_samples(make_hum(np.repeat([49.97, 50.03], 20 * RATE)) + make_noise(40))
    assert result.details["nominal_hz"] == 50
    assert result.verdict != "continuous"


def test_an_appliance_is_not_an_edit():
    hz = np.full(40 * RATE, 50.01)
    appliance = np.roll(make_hum(hz, {2: 0.003, 6: 0.001}), 3) * (np.arange(len(hz)) > 22 * RATE)
    result = analyze_samples(make_hum(hz) + appliance + make_noise(40))
    assert result.status == "inconclusive"
    assert list_times(result, "hum_change") == pytest.approx([22], abs=0.5)
    assert result.findings[0].weak


@pytest.mark.parametrize("seed", range(3))
def test_a_fast_wandering_grid_is_not_an_edit(seed):
    walk = 50.5 + np.random.default_rng(seed).normal(0, 0.008, 61).cumsum()
    hz = np.interp(np.arange(60 * RATE) / RATE, np.arange(61), walk)
    result = analyze_samples(make_hum(hz) + make_noise(60, level=0.002))
    assert result.details["mean_hz"] == pytest.approx(hz.mean(), abs=0.002)
    assert result.verdict != "discontinuous"


def test_a_noise_gate_is_not_an_edit():
    gain = np.where(np.arange(14 * RATE) / RATE % 4.5 < 1.2, 0.1, 1)
    assert analyze_samples(make_room(14, harmonics={1: 0.004}) * gain).verdict != "discontinuous"


def test_a_loud_tone_beside_a_harmonic_is_excluded():
    result = analyze_samples(make_room(60) + make_tone(60, 400.2, 0.01))
    assert result.verdict == "continuous"
    assert result.details["harmonics"] == [2, 4, 6]


def test_bursts_are_down_weighted():
    is_burst = np.arange(30 * RATE) % RATE < 500
    bursts = (make_noise(30, level=0.1) + make_tone(30, 100.7, 0.05)) * is_burst
    untouched = analyze_samples(make_room(30, nominal_hz=50.02) + bursts)
    assert untouched.findings == []
    assert untouched.score < 0
    assert untouched.details["recording_type"] == "everyday"
    edited = cut(make_room(32, nominal_hz=50.02), RATE, 14.7, 15.7033)[: 30 * RATE]
    assert analyze_samples(edited + bursts).score > 1


@pytest.mark.parametrize("seed", range(3))
def test_trimming_milliseconds_keeps_the_verdict(seed):
    samples = make_room(12, seed, noise=0.012)
    results = [analyze_samples(part) for part in (samples, samples[:-26], samples[26:])]
    assert [result.verdict for result in results] == ["continuous"] * 3
    assert np.ptp([result.score for result in results]) < 0.5


@pytest.mark.parametrize("samples", [np.zeros(10 * RATE), np.ones(10 * RATE), make_room(1)])
def test_too_little_audio_is_named(samples):
    result = analyze_samples(samples)
    assert result.status == "not_applicable"
    assert "needs 2 s" in result.summary


def test_a_segment_without_hum_is_reported_as_unexamined():
    gain = np.interp(np.arange(200 * RATE) / RATE, [100, 120], [1, 0])
    result = analyze_samples(make_room(200, noise=0) * gain + make_noise(200))
    assert result.status == "inconclusive"
    unexamined = next(each for each in result.findings if each.kind == "unexamined")
    assert 100 < unexamined.start < 135
    assert unexamined.end > 195


def test_digital_silence_is_not_an_edit():
    samples = make_room(40)
    result = analyze_samples(np.r_[samples[: 20 * RATE], np.zeros(RATE + 4), samples[20 * RATE :]])
    assert result.status == "inconclusive"
    assert list_times(result, "silence") == pytest.approx([20.5], abs=0.05)


@pytest.mark.parametrize("cause", ["join", "dropout", "gap", "damage", "format_change"])
def test_the_hum_is_not_compared_across_an_interruption(cause):
    samples = make_room(20)
    second = make_block(samples[10 * RATE + 4 :], 10.0, cause)
    result = analyze_blocks(make_block(samples[: 10 * RATE]), second)
    assert result.status == "inconclusive"
    assert list_times(result, cause) == [10]
    assert "at 10.0 s" in result.summary


def test_a_join_outside_the_audio_rules_out_continuous():
    result = analyze_blocks(make_block(make_room(20)), joins=[19.5])
    assert result.status == "inconclusive"
    assert result.answers[0].text == "Join at 0:19.5"


@pytest.mark.parametrize(("case", "expected"), [("inverted", 1), ("second", 2), ("silent", 2)])
def test_each_channel_is_searched(case, expected):
    hum = make_room(20)
    pairs = {"inverted": [hum, -hum], "second": [make_noise(20), hum], "silent": [0 * hum, hum]}
    result = analyze_samples(np.array(pairs[case]))
    assert result.verdict == "continuous"
    assert result.details["channels"] == [expected]
