"""Transformer layers in NumPy, so that pretrained encoders run without torch."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from forensix.context import lazily
from forensix.utils.arrays import FloatArray

_GELU_BLOCK_ROWS = 16


class Layers:
    """Layers over the tensors of a safetensors file below `prefix`, each read at its first use.

    Inputs go through `upload` and outputs through `download`, which a GPU subclass overrides.
    """

    def __init__(self, path: Path, prefix: str, layer_norm_epsilon: float) -> None:
        self._file: Any = safe_open(path, "np")
        self._prefix, self._epsilon = prefix, layer_norm_epsilon
        self._tensors: dict[str, FloatArray] = {}

    def __getitem__(self, name: str) -> FloatArray:
        if name not in self._tensors:
            tensor = self._file.get_tensor(self._prefix + name)
            if name.endswith("weight") and tensor.ndim > 2:  # a convolution, as a linear layer
                tensor = tensor.T.reshape(-1, len(tensor)).T
            self._tensors[name] = self.upload(tensor)
        return self._tensors[name]

    def upload(self, x: FloatArray) -> FloatArray:
        return x

    def download(self, x: FloatArray) -> FloatArray:
        return x

    def apply_linear(self, name: str, x: FloatArray, *, bias: bool = True) -> FloatArray:
        """Apply a linear layer, or a convolution to inputs whose taps are already stacked."""
        product: FloatArray = x @ self[f"{name}.weight"].T
        if bias:
            product += self[f"{name}.bias"]
        return product

    def apply_layer_norm(self, name: str, x: FloatArray) -> FloatArray:
        return self.standardize_tokens(x) * self[f"{name}.weight"] + self[f"{name}.bias"]

    def compute_attention(
        self, queries: FloatArray, keys: FloatArray, values: FloatArray, head_count: int
    ) -> FloatArray:
        """Apply multi-head scaled dot-product attention to (..., tokens, width) arrays."""
        heads = (
            x.reshape(*x.shape[:-1], head_count, -1).swapaxes(-2, -3)
            for x in (queries, keys, values)
        )
        return self._mix_values(*heads).swapaxes(-2, -3).reshape(queries.shape)

    def standardize_tokens(self, x: FloatArray) -> FloatArray:
        """Scale the last axis to zero mean and unit variance."""
        centred: FloatArray = x - x.mean(axis=-1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred)[..., None] / x.shape[-1] + self._epsilon)
        return centred

    def apply_gelu(self, x: FloatArray) -> FloatArray:
        """Apply the tanh approximation of GELU to (rows, columns), which it may overwrite."""
        for start in range(0, len(x), _GELU_BLOCK_ROWS):  # a block fits the processor's cache
            block = x[start : start + _GELU_BLOCK_ROWS]
            block *= 0.5 + 0.5 * np.tanh(block * (0.7978846 + 0.0356774 * block * block))
        return x

    def _mix_values(self, queries: FloatArray, keys: FloatArray, values: FloatArray) -> FloatArray:
        weights = (queries / queries.shape[-1] ** 0.5) @ keys.swapaxes(-1, -2)
        weights -= weights.max(axis=-1, keepdims=True)
        np.exp(weights, out=weights)
        return np.asarray(weights @ values / weights.sum(axis=-1, keepdims=True))


def load_layers(path: Path, prefix: str, layer_norm_epsilon: float, device: str) -> Layers:
    """Return the layers for `device`. Only `cuda` imports torch."""
    create = Layers if device == "cpu" else lazily(f"{__name__}_gpu:GpuLayers")
    return create(path, prefix, layer_norm_epsilon)
