"""The layers of `transformer` on the GPU. Weights and hidden states stay there."""

from typing import Any, override

import torch
from torch.nn import functional

from forensix import gpu
from forensix_dubbing.features.transformer import Layers


class GpuLayers(Layers):
    @override
    def upload(self, x: Any) -> Any:
        return gpu.upload(x, torch.float32)

    @override
    def download(self, x: Any) -> Any:
        return gpu.download(x)

    @override
    def standardize_tokens(self, x: Any) -> Any:
        return functional.layer_norm(x, x.shape[-1:], eps=self._epsilon)

    @override
    def apply_gelu(self, x: Any) -> Any:
        return functional.gelu(x, approximate="tanh")

    @override
    def _mix_values(self, queries: Any, keys: Any, values: Any) -> Any:
        return functional.scaled_dot_product_attention(queries, keys, values)
