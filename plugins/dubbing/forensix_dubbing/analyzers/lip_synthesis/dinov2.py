"""The first blocks of DINOv2-small, whose tokens describe texture more than identity."""

from pathlib import Path

import cv2
import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.regions import Image
from forensix_dubbing.features.transformer import load_layers

BLOCK_COUNT = 4
_PATCH_PIXELS = 14
_HEAD_COUNT = 6
_POSITION_GRID = (37, 37)
_LAYER_NORM_EPSILON = 1e-6
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class DinoEncoder:
    def __init__(self, path: Path, device: str = "cpu") -> None:
        self._layers = load_layers(path, "", _LAYER_NORM_EPSILON, device)
        self._positions: dict[tuple[int, int], FloatArray] = {}

    def encode_image(self, image: Image) -> FloatArray:
        """Return (patches, 384) standardized tokens of an RGB image whose sides divide by 14."""
        layers, x = self._layers, self._embed_patches(image)
        for block in (f"encoder.layer.{index}" for index in range(BLOCK_COUNT)):
            normed = layers.apply_layer_norm(f"{block}.norm1", x)
            queries, keys, values = (
                layers.apply_linear(f"{block}.attention.attention.{name}", normed)
                for name in ("query", "key", "value")
            )
            attended = layers.compute_attention(queries, keys, values, _HEAD_COUNT)
            attended = layers.apply_linear(f"{block}.attention.output.dense", attended)
            x += attended * layers[f"{block}.layer_scale1.lambda1"]
            normed = layers.apply_layer_norm(f"{block}.norm2", x)
            hidden = layers.apply_gelu(layers.apply_linear(f"{block}.mlp.fc1", normed))
            output = layers.apply_linear(f"{block}.mlp.fc2", hidden)
            x += output * layers[f"{block}.layer_scale2.lambda1"]
        return layers.download(layers.standardize_tokens(x[1:]))

    def _embed_patches(self, image: Image) -> FloatArray:
        """Return (1 + patches, 384) tokens, the class token first."""
        rows, columns = grid = len(image) // _PATCH_PIXELS, image.shape[1] // _PATCH_PIXELS
        pixels = (image * np.float32(1 / 255) - IMAGENET_MEAN) / IMAGENET_DEVIATION
        patches = pixels.reshape(rows, _PATCH_PIXELS, columns, _PATCH_PIXELS, 3)
        # `apply_linear` expects a kernel's axes in reverse order: x, y, channel.
        patches = patches.transpose(0, 2, 3, 1, 4).reshape(rows * columns, -1)
        layers, inputs = self._layers, np.vstack([patches[:1], patches])
        tokens = layers.apply_linear(
            "embeddings.patch_embeddings.projection", layers.upload(inputs)
        )
        tokens[0] = layers["embeddings.cls_token"][0, 0]
        if grid not in self._positions:
            self._positions[grid] = layers.upload(self._interpolate_positions(rows, columns))
        return tokens + self._positions[grid]

    def _interpolate_positions(self, rows: int, columns: int) -> FloatArray:
        positions = self._layers.download(self._layers["embeddings.position_embeddings"])[0]
        resized = [
            cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_CUBIC).ravel()
            for plane in positions[1:].T.reshape(-1, *_POSITION_GRID)
        ]
        return np.vstack([positions[:1], np.transpose(resized)])
