"""Shifts of an earlier encoding's frame grid."""

import numpy as np
import pytest
from splice_media import RATE, analyze_file, list_kinds, make_speech, transcode_audio

from forensix.testing import cut, write_media
from forensix_splice.analyzers.codec_frames.inference import list_traces

ENCODINGS = {"aac": ("m4a", "aac", 48_000), "mp3": ("mp3", "libmp3lame", 64_000)}


@pytest.fixture(scope="module")
def decoded(tmp_path_factory):
    """Four seconds of audio after each codec."""
    directory = tmp_path_factory.mktemp("encoded")
    return {
        name: transcode_audio(make_speech(4), directory / f"a.{suffix}", codec, bit_rate)
        for name, (suffix, codec, bit_rate) in ENCODINGS.items()
    }


@pytest.mark.parametrize(
    ("codec", "suffix", "removed"),
    [("aac", "wav", 9001), ("mp3", "wav", 9001), ("aac", "m4a", 777)],
)
def test_a_deletion_is_located_and_sized(decoded, tmp_path, codec, suffix, removed):
    samples = np.delete(decoded[codec][300:], np.s_[2 * RATE : 2 * RATE + removed])
    path = write_media(tmp_path / f"a.{suffix}", sound=samples, rate=RATE, audio_bit_rate=128_000)
    result = analyze_file(path)
    assert result.verdict == "edited"
    assert list_kinds(result) == ["grid_shift"]
    assert result.findings[0].span == pytest.approx((2, 2), abs=0.1)
    assert f"by {removed % (1024 if codec == 'aac' else 576)} samples" in result.findings[0].text
    assert result.details["earlier_codecs"] == [codec]
    assert len(result.sections[0].lanes) == 3  # the traces, and two grids


@pytest.mark.parametrize("codec", ENCODINGS)
def test_an_earlier_codec_is_a_remark_and_no_edit(decoded, tmp_path, codec):
    result = analyze_file(write_media(tmp_path / "a.wav", sound=decoded[codec][123:], rate=RATE))
    assert result.status == "inconclusive"
    assert list_kinds(result, "remark") == ["earlier_codec"]
    assert result.details["earlier_codecs"] == [codec]


@pytest.mark.parametrize("suffix", ["wav", "m4a", "aac", "mka", "mp3"])
def test_the_present_encoding_is_no_earlier_one(tmp_path, suffix):
    codec = {"wav": None, "mp3": "libmp3lame"}.get(suffix, "aac")
    path = write_media(tmp_path / f"a.{suffix}", sound=make_speech(3), rate=RATE, audio_codec=codec)
    result = analyze_file(path)
    assert result.status == "inconclusive"
    assert result.findings == []


def test_a_cut_shows_when_the_start_is_encoded_on_its_earlier_frames(decoded, tmp_path):
    samples = np.delete(decoded["aac"], np.s_[2 * RATE : 2 * RATE + 777])
    path = write_media(tmp_path / "a.m4a", sound=samples, rate=RATE, audio_bit_rate=128_000)
    result = analyze_file(path)
    assert list_kinds(result) == ["grid_shift"]
    assert result.findings[0].start == pytest.approx(2, abs=0.2)
    assert "by 777 samples" in result.findings[0].text


def test_a_grid_that_begins_after_silence_is_no_cut(decoded, tmp_path):
    samples = np.r_[np.zeros(2 * RATE + 777), decoded["aac"]]
    path = write_media(tmp_path / "a.m4a", sound=samples, rate=RATE, audio_bit_rate=96_000)
    assert analyze_file(path).status == "inconclusive"


def build_features(segment_offsets, shift_score, is_onset=False):
    """Return one faint segment a second, and a shift from offset 48 to 72 at 3 s."""
    segments = [
        {"codec": "mp3", "offset": offset, "start": index, "end": index + 1, "score": 11}
        for index, offset in enumerate(segment_offsets)
    ]
    shift = {"codecs": ["mp3", "mp3"], "offsets": [48, 72], "score": shift_score}
    shift |= {"time": 3, "earliest": 3, "latest": 3, "is_onset": is_onset}
    return {"segments": segments, "shifts": [shift], "unmasked_codec": None}


@pytest.mark.parametrize(
    ("segment_offsets", "seconds", "is_strong"),
    [([48, 72], 10, True), ([48, 72], 3600, False), (range(0, 144, 24), 10, False)],
    ids=["short audio", "an hour", "many faint grids"],
)
def test_the_threshold_rises_with_length_and_clutter(segment_offsets, seconds, is_strong):
    (trace,) = list_traces(build_features(segment_offsets, 6), seconds)
    assert (trace.strength >= 1) == is_strong


def test_a_grid_that_reappears_is_no_cut():
    assert list_traces(build_features([72], 20, is_onset=True), 10) == []


def test_recordings_of_two_codecs_are_a_join(decoded, tmp_path):
    samples = np.r_[decoded["aac"][: 2 * RATE], decoded["mp3"][2 * RATE :]]
    result = analyze_file(write_media(tmp_path / "a.wav", sound=samples, rate=RATE))
    assert list_kinds(result) == ["grid_shift"]
    assert "AAC before this time and MP3 after it" in result.findings[0].text


def test_a_grid_is_followed_in_one_channel_of_two(decoded, tmp_path):
    samples = cut(decoded["aac"], RATE, 2, 2.3001)
    stereo = np.stack([np.zeros_like(samples), samples])
    assert (
        analyze_file(write_media(tmp_path / "a.wav", sound=stereo, rate=RATE)).verdict == "edited"
    )


@pytest.mark.slow
def test_a_cut_where_two_windows_meet_is_reported_once(tmp_path):
    rate, boundary = 16000, 256 * 9216
    samples = transcode_audio(make_speech(165, rate), tmp_path / "a.m4a", "aac", 24_000, rate)
    edited = np.delete(samples, np.s_[boundary - 200 : boundary + 5001])
    result = analyze_file(write_media(tmp_path / "a.wav", sound=edited, rate=rate))
    assert list_kinds(result) == ["grid_shift"]
    assert result.findings[0].start == pytest.approx(boundary / rate, abs=0.25)


@pytest.mark.parametrize("hz", [1000, 437.5, 440, 200])
def test_a_tone_with_a_phase_jump_has_no_grid(tmp_path, hz):
    tone = 0.3 * np.sin(2 * np.pi * hz * np.arange(4 * RATE) / RATE)
    samples = np.delete(tone, np.s_[2 * RATE : 2 * RATE + 11])
    result = analyze_file(write_media(tmp_path / "a.wav", sound=samples, rate=RATE))
    assert result.status == "inconclusive"
    assert result.details["earlier_codecs"] == []
