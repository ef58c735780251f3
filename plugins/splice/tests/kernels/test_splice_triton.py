"""The Triton kernel against its reference."""

import numpy as np
import pytest
from splice_media import RATE, analyze_file, make_speech, transcode_audio

from forensix.testing import cut, write_media
from forensix.testing.kernels import assert_agrees, assert_compiles
from forensix_splice.analyzers.codec_frames.transforms import TRANSFORMS

pytestmark = [pytest.mark.gpu, pytest.mark.slow]
SAMPLES = np.r_[make_speech(3), np.zeros(RATE, np.float32)]


@pytest.mark.parametrize(("codec", "stride", "block_count"), [("aac", 1, 7), ("mp3", 3, 1)])
def test_phase_harmonics(codec, stride, block_count):
    transform = TRANSFORMS[codec]
    arguments = SAMPLES, transform.windows[0], stride * transform.size, block_count
    assert_agrees("splice", "phase_harmonics", *arguments, within=0.05)


@pytest.mark.parametrize(("frame_size", "band_count"), [(512, 16), (128, 3)])
def test_band_peaks(frame_size, band_count):
    noise = np.random.default_rng(0).standard_normal(6 * frame_size, np.float32)
    samples = np.r_[noise, np.zeros(2 * frame_size, np.float32)]
    assert_agrees("splice", "band_peaks", samples, frame_size, 64, band_count, within=0)


def test_the_kernels_compile():
    assert_compiles("splice", "band_peaks", SAMPLES, 512, 64, 16)
    assert_compiles("splice", "phase_harmonics", SAMPLES, TRANSFORMS["aac"].windows[0], 1024, 2)


def test_analysis_on_the_gpu(launches, tmp_path):
    samples = transcode_audio(make_speech(2), tmp_path / "a.m4a", "aac", 48_000)
    path = write_media(tmp_path / "a.wav", sound=cut(samples, RATE, 0.8, 1.1001), rate=RATE)
    gpu, cpu = (analyze_file(path, device=device) for device in ("cuda", "cpu"))
    assert set(launches) == {"_sum_powers", "_divide_by_envelope", "_locate_peaks"}
    assert gpu.verdict == "edited"
    assert gpu.findings == cpu.findings
