"""Speech features for each time step, from Whisper's encoder or from MFCCs."""

from functools import cache

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features import pretrained
from forensix_dubbing.features.speech.spectra import SAMPLES_PER_STEP, compute_mfcc
from forensix_dubbing.features.speech.whisper import WhisperEncoder
from forensix_dubbing.features.time_series import normalize_blocks
from forensix_dubbing.methods import SpeechEncoding

_GAIN_SIGMA_STEPS = 15


def encode_speech(
    samples: FloatArray, encoding: SpeechEncoding, pretrained_directory: str | None, device: str
) -> FloatArray:
    """Return (steps, features) for mono `samples`. A step holds two MFCC frames, 10 ms apart."""
    if encoding == "whisper":
        features = _load_whisper(pretrained_directory, device).encode_audio(samples)
    else:
        features = compute_mfcc(samples).reshape(len(samples) // SAMPLES_PER_STEP, -1)
        features /= features.std(axis=0) + 1e-6
    return normalize_blocks([features], _GAIN_SIGMA_STEPS)


@cache
def _load_whisper(pretrained_directory: str | None, device: str) -> WhisperEncoder:
    return WhisperEncoder(pretrained.WHISPER.find(pretrained_directory), device)
