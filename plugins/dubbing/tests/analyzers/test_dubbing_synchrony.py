"""Ordinary faults of a recording never make a speaker's own voice `dubbed`."""

import cv2
import numpy as np
import pytest
from scipy.signal import fftconvolve
from talkers import SAMPLE_RATE_HZ, list_spans, render_frames

from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.inference import analyze_synchrony
from forensix_dubbing.analyzers.synchrony.matchers.cca import CcaMatcher
from forensix_dubbing.analyzers.synchrony.retiming import TimeWarp
from forensix_dubbing.features.time_series import STEP_RATE_HZ, smooth_series


def build_recording(seconds, warp=TimeWarp()):  # noqa: B008
    """Return projected features of a voice that matches the lips once `warp` is applied."""
    step_count, random = seconds * STEP_RATE_HZ, np.random.default_rng(0)
    shared, lip_noise, voice_noise = (
        2.7 * smooth_series(random.normal(size=(step_count, 10)), 2) for _ in range(3)
    )
    weights = np.ones((step_count, 1))
    face = {
        "start_step": 0,
        "lips": np.hstack([0.7 * (shared + lip_noise), weights]),
        "movement": np.full(step_count, 10.0),
        "clarity": np.ones(step_count),
        "defects": np.zeros(step_count, np.int8),
    }
    chunk = {
        "start_step": 0,
        "is_speech": np.ones(step_count, bool),
        "voice": np.hstack([0.7 * (shared + voice_noise), weights]),
        "modulation_db": 8.0,
        "echo_strength": 0.0,
    }
    inverse = TimeWarp(1 / warp.speed, -warp.offset_steps / warp.speed)
    return {"faces": [face], "speech": inverse.retime_speech([chunk]), "cuts": []}


def analyze_features(recording):
    matcher = CcaMatcher(np.eye(10), np.eye(10), leading_power=1)
    return analyze_synchrony(recording, matcher, Calibration(0, 0.12, 0.45, 0.09, 2))


def list_defects(result):
    return [segment["defect"] for segment in result.details["stretches"]]


@pytest.mark.parametrize(
    ("seconds", "speed", "offset_seconds"),
    [(10, 1, 0), (10, 1.02, 0), (10, 0.9, 0), (20, 1.2, 1), (60, 1, -25), (300, 1.001, 40)],
)
def test_clock_rate_and_offset_are_recovered(seconds, speed, offset_seconds):
    warp = TimeWarp(speed, offset_seconds * STEP_RATE_HZ)
    synchrony = analyze_features(build_recording(seconds, warp))
    assert synchrony.verdict == "matched"
    assert synchrony.warp.speed == pytest.approx(speed, abs=0.05 / seconds)
    offset = synchrony.get_offset_seconds(synchrony.longest_match)
    assert offset == pytest.approx(offset_seconds / speed, abs=0.06)


@pytest.mark.parametrize(("source", "verdict"), [("same file", None), ("other file", "dubbed")])
def test_moved_sentence_is_neither_dubbed_nor_matched(source, verdict):
    recording = build_recording(60)
    voice = recording["speech"][0]["voice"][:, :-1]
    voice[500:800] = voice[2000:2300] if source == "same file" else voice[2000:2300, ::-1]
    assert analyze_features(recording).verdict == verdict


@pytest.mark.parametrize("seed", range(8))
def test_frames_lost_at_random_are_not_dubbing(seed):
    recording = build_recording(12)
    (face,) = recording["faces"]
    is_kept = (np.random.default_rng(seed).random(300) >= 0.1).repeat(2)
    for key in ("lips", "movement", "clarity", "defects"):
        face[key] = face[key][is_kept]
    synchrony = analyze_features(recording)
    assert synchrony.compared_seconds > 10
    assert synchrony.verdict in ("matched", None)


def replace_voice(recording, start_seconds, end_seconds):
    """Swap part of the voice for an unrelated one, by reversing the order of its components."""
    steps = np.s_[round(start_seconds * STEP_RATE_HZ) : round(end_seconds * STEP_RATE_HZ)]
    voice = recording["speech"][0]["voice"][steps, :-1]
    voice[:] = voice[:, ::-1].copy()
    return recording


@pytest.mark.parametrize(("seconds", "verdict"), [(1.7, None), (4, "dubbed")])
def test_short_interjection_is_not_dubbing(seconds, verdict):
    recording = replace_voice(build_recording(12), 5, 5 + seconds)
    stop = round((5 + seconds) * STEP_RATE_HZ)
    recording["speech"][0]["is_speech"][np.r_[200:250, stop : stop + 50]] = False  # two pauses
    assert analyze_features(recording).verdict == verdict


@pytest.mark.parametrize(
    ("voice_gain", "modulation_db", "verdict"), [(1, 8, "dubbed"), (0.65, 8, None), (1, 3.7, None)]
)
def test_second_voice_or_singer_is_not_dubbing(voice_gain, modulation_db, verdict):
    """Such a sound weakens the match throughout or fills the pauses, and masks it for 3.5 s."""
    recording = replace_voice(build_recording(20), 8, 11.5)
    (chunk,) = recording["speech"]
    chunk["voice"][:, :-1] *= voice_gain
    chunk["modulation_db"] = modulation_db
    assert analyze_features(recording).verdict == verdict


def test_dubbing_starts_in_the_middle_of_a_pause():
    recording = replace_voice(build_recording(30), 10, 18)
    recording["speech"][0]["is_speech"][9 * STEP_RATE_HZ : 11 * STEP_RATE_HZ] = False
    before, dubbed, after = (segment.spans for segment in analyze_features(recording).segments)
    assert dubbed == [(pytest.approx(10, abs=0.3), pytest.approx(18, abs=1.5))]
    assert before[-1][1] == dubbed[0][0]
    assert after[0][0] == dubbed[0][1]


@pytest.mark.parametrize(("weight", "verdict"), [(1, "dubbed"), (0.1, None)])
def test_movement_unlike_speech_proves_no_mismatch(weight, verdict):
    recording = replace_voice(build_recording(60), 0, 60)
    recording["faces"][0]["lips"] *= np.r_[np.full(10, weight**0.5), weight]
    assert analyze_features(recording).verdict == verdict


def test_features_outside_the_canonical_axes_have_no_weight():
    axes = np.eye(8, dtype=np.float32)[:, :4]
    matcher = CcaMatcher(axes, axes, lip_lags=[0], voice_lags=[0], leading_power=1)
    lips = np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32)
    lips[300:, :4] *= 0.3
    weights = matcher.get_weights(matcher.project_lips(lips))
    assert weights[:250].mean() == pytest.approx(1, abs=0.1)
    assert weights[350:].max() == 0


@pytest.mark.slow
class TestEncodedClips:
    def test_loud_music_is_not_dubbing(self, analyze_clip, talker):
        times = np.arange(len(talker.audio)) / SAMPLE_RATE_HZ
        notes_hz = 220 * 2 ** (np.random.default_rng(0).integers(12, size=32) / 12)
        phase = 2 * np.pi * notes_hz[(4 * times).astype(int)] * times
        music = sum(np.sin(n * phase) / n for n in range(1, 6)) * np.exp(-3 * (4 * times % 1))
        audio = talker.audio + (2 * talker.audio.std() / music.std() * music).astype(np.float32)
        result = analyze_clip(talker.frames, audio)
        assert result.verdict == "matched"

    def test_audio_4_seconds_late(self, analyze_clip, talker):
        result = analyze_clip(talker.frames, np.pad(talker.audio, (4 * SAMPLE_RATE_HZ, 0)))
        assert result.verdict == "matched"
        assert result.details["offset_ms"] == pytest.approx(4000, abs=80)
        assert list_spans(result, "offset")

    def test_lost_frames_are_reported_as_drift(self, analyze_clip, talker):
        frames = [frame for index, frame in enumerate(talker.frames) if index % 10]
        result = analyze_clip(frames, talker.audio)
        assert result.verdict == "matched"
        assert result.details["drift_percent"] == pytest.approx(-10, abs=1)
        assert list_spans(result, "drift")
        assert "slower" in result.answers[0].text

    # With another voice no match can hide a missing guard: only the guard prevents `dubbed`.
    @pytest.mark.parametrize("fault", ["repeated frames", "stalls"])
    def test_stalled_video_proves_no_mismatch(self, analyze_clip, talker, other_talker, fault):
        indices = np.arange(len(talker.frames))
        if fault == "stalls":
            indices = np.minimum(indices, indices // 40 * 40 + 22)
        else:
            indices = indices // 4 * 4
        result = analyze_clip([talker.frames[i] for i in indices], other_talker.audio)
        assert result.status == "inconclusive"
        assert "stalled_video" in list_defects(result)

    def test_15_fps_stored_as_30_is_still_tested(self, analyze_clip, talker, other_talker):
        frames = np.repeat(render_frames(talker.articulation, 15), 2, axis=0)
        assert analyze_clip(list(frames), other_talker.audio, fps=30).verdict == "dubbed"

    def test_echo_proves_no_mismatch(self, analyze_clip, talker, other_talker):
        response = np.zeros(SAMPLE_RATE_HZ, np.float32)
        response[[0, 3200, 6400, 9600]] = 1, 0.9, 0.8, 0.7
        result = analyze_clip(talker.frames, fftconvolve(other_talker.audio, response))
        assert result.status == "inconclusive"
        assert "degraded_audio" in list_defects(result)

    def test_moving_hand_over_the_mouth_is_not_dubbing(self, analyze_clip, talker, other_talker):
        frames = [frame.copy() for frame in talker.frames]
        for frame, opening in zip(frames, other_talker.articulation[2, ::640], strict=True):
            for y in range(140, 185, 11):
                finger = (120, y + 8 * opening), (110, 12), 0
                cv2.ellipse(frame, finger, (215, 170, 145), -1, cv2.LINE_AA)
                cv2.ellipse(frame, finger, (150, 110, 95), 1, cv2.LINE_AA)
        result = analyze_clip(frames, talker.audio)
        assert result.status == "inconclusive"
        assert "covered_mouth" in list_defects(result)
