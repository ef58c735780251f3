import numpy as np
import pytest

from forensix.pipeline import Pipeline
from forensix.testing import write_media
from forensix.testing.contract import PluginContract

RATE = 48000


class TestContract(PluginContract):
    plugin = "telephone"


@pytest.mark.parametrize(
    ("seconds", "drop_db", "status", "verdict"),
    [
        (3, 0, "ok", "wideband"),
        (3, 60, "ok", "narrowband"),
        (3, 16, "inconclusive", None),
        (0.5, 60, "inconclusive", None),
    ],
)
def test_noise_with_a_step_in_its_spectrum(tmp_path, seconds, drop_db, status, verdict):
    size = int(seconds * RATE)
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(0, 0.1, size))
    spectrum[np.fft.rfftfreq(size, 1 / RATE) > 3700] *= 10 ** (-drop_db / 20)
    path = write_media(tmp_path / "noise.wav", sound=np.fft.irfft(spectrum), rate=RATE)
    result = Pipeline(["telephone"]).analyze(path).results["telephone"]
    assert (result.status, result.verdict) == (status, verdict)
    assert result.details["drop_db"] == pytest.approx(drop_db, abs=2)
