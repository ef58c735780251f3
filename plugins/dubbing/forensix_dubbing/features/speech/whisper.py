"""The first layers of Whisper's encoder, which describe phonemes independently of the speaker."""

from pathlib import Path

import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.speech.spectra import compute_mel_power
from forensix_dubbing.features.time_series import stack_lags
from forensix_dubbing.features.transformer import load_layers

LAYER_COUNT = 3
_HEAD_COUNT = 6
_WINDOW_SAMPLES, _BAND_COUNT = 400, 80
_DYNAMIC_RANGE_BELS = 8
_CONVOLUTION_TAPS = (-1, 0, 1)
_LAYER_NORM_EPSILON = 1e-5


class WhisperEncoder:
    def __init__(self, path: Path, device: str = "cpu") -> None:
        self._layers = load_layers(path, "model.encoder.", _LAYER_NORM_EPSILON, device)

    def encode_audio(self, samples: FloatArray) -> FloatArray:
        """Return (steps, 384) standardized hidden states for up to 30 s of 16 kHz audio."""
        power = compute_mel_power(samples, _WINDOW_SAMPLES, _WINDOW_SAMPLES, _BAND_COUNT)
        level = np.log10(np.maximum(power, 1e-10))
        scaled = (np.maximum(level, level.max() - _DYNAMIC_RANGE_BELS) + 4) / 4  # Whisper's scaling
        return self.encode_spectrogram(scaled)

    def encode_spectrogram(self, x: FloatArray) -> FloatArray:
        """Run the network on a (2 * steps, 80) log-mel spectrogram."""
        layers = self._layers
        for name, stride in (("conv1", 1), ("conv2", 2)):
            stacked = layers.upload(stack_lags(x, _CONVOLUTION_TAPS)[::stride])
            x = layers.download(layers.apply_gelu(layers.apply_linear(name, stacked)))
        x = layers.upload(x)
        x += layers["embed_positions.weight"][: len(x)]
        for layer in (f"layers.{index}" for index in range(LAYER_COUNT)):
            normed = layers.apply_layer_norm(f"{layer}.self_attn_layer_norm", x)
            queries, keys, values = (
                layers.apply_linear(f"{layer}.self_attn.{name}_proj", normed, bias=name != "k")
                for name in "qkv"
            )
            attended = layers.compute_attention(queries, keys, values, _HEAD_COUNT)
            x += layers.apply_linear(f"{layer}.self_attn.out_proj", attended)
            normed = layers.apply_layer_norm(f"{layer}.final_layer_norm", x)
            hidden = layers.apply_gelu(layers.apply_linear(f"{layer}.fc1", normed))
            x += layers.apply_linear(f"{layer}.fc2", hidden)
        return layers.download(layers.standardize_tokens(x))
