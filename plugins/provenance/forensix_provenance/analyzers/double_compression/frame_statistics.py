"""Coding statistics of a decoded video frame, and its change from the previous frame."""

from functools import lru_cache
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from forensix.utils.arrays import Array, FloatArray

MACROBLOCK_PIXELS = 16
TILE_PIXELS = 16

type Tiles = NDArray[np.int16]
"""Shape (rows, columns, tiles). With the tiles last, every operation has long inner loops."""


def compute_block_fractions(picture: av.VideoFrame) -> tuple[float, float, float]:
    """Return the fractions of intra and skipped macroblocks, and the prediction direction.

    The direction runs from -1 (past frames) to 1 (future frames). Decoders do not export the skip
    flag, so a whole macroblock without motion counts as skipped.
    """
    side_data: Any = picture.side_data.get("MOTION_VECTORS")
    if side_data is None:
        return 1.0, 0.0, 0.0
    vectors = side_data.to_ndarray()
    rows, columns = -(-picture.height // MACROBLOCK_PIXELS), -(-picture.width // MACROBLOCK_PIXELS)
    row, column = (
        vectors[name].astype(np.int32) // MACROBLOCK_PIXELS for name in ("dst_y", "dst_x")
    )
    block = row * columns + column
    area = vectors["w"].astype(np.int32) * vectors["h"]
    is_static = (area == MACROBLOCK_PIXELS**2) & (vectors["motion_x"] | vectors["motion_y"] == 0)
    predicted, skipped = (np.count_nonzero(np.bincount(each)) for each in (block, block[is_static]))
    direction = float(area @ np.sign(vectors["source"])) / MACROBLOCK_PIXELS**2
    count = rows * columns
    return max(1 - int(predicted) / count, 0), int(skipped) / count, direction / count


def compute_mean_qp(picture: av.VideoFrame) -> float:
    """Return the mean macroblock QP, or NaN if the decoder exports none."""
    parameters: Any = picture.side_data.get("VIDEO_ENC_PARAMS")
    if parameters is None or not parameters.nb_blocks:
        return np.nan
    # Read in place: qp_map() loops over the blocks and refuses interlaced pictures.
    words = np.frombuffer(parameters, np.int32, offset=parameters.blocks_offset)
    delta_qp = words[4 :: parameters.block_size // words.itemsize][: parameters.nb_blocks]
    return float(parameters.qp + delta_qp.mean())


def sample_tiles(plane: NDArray[np.uint8], max_count: int) -> Tiles:
    """Return up to `max_count` evenly spaced tiles of `plane`."""
    row_count, column_count = (size // TILE_PIXELS for size in plane.shape)
    # With a tile's row as one element, NumPy gathers 16 bytes at a time.
    tile_rows = plane[:, : column_count * TILE_PIXELS].view(f"V{TILE_PIXELS}")
    tiles = tile_rows[_compute_tile_indices(row_count, column_count, max_count)].view(np.uint8)
    return np.ascontiguousarray(tiles.T, np.int16).reshape(TILE_PIXELS, TILE_PIXELS, -1)


@lru_cache(maxsize=8)
def _compute_tile_indices(row_count: int, column_count: int, max_count: int) -> tuple[Array, Array]:
    count = row_count * column_count
    indices = np.linspace(0, count - 1, min(count, max_count)).astype(int)
    rows, columns = np.divmod(indices[:, None], column_count)
    return rows * TILE_PIXELS + np.arange(TILE_PIXELS), columns


def compute_tile_changes(before: Tiles, after: Tiles) -> NDArray[np.float32]:
    """Split the mean squared change of each tile into motion and residual, shaped (2, tiles).

    Motion is the part that a least-squares subpixel shift (Lucas-Kanade) explains.
    """
    total = before + after
    x, y, t = (
        gradient.astype(np.float32)
        for gradient in (
            total[1:-1, 2:] - total[1:-1, :-2],
            total[2:, 1:-1] - total[:-2, 1:-1],
            after[1:-1, 1:-1] - before[1:-1, 1:-1],
        )
    )
    xx, yy = _compute_mean_product(x, x) + 1, _compute_mean_product(y, y) + 1
    xy, xt, yt, tt = (_compute_mean_product(a, b) for a, b in ((x, y), (x, t), (y, t), (t, t)))
    motion = (yy * xt**2 - 2 * xy * xt * yt + xx * yt**2) / (xx * yy - xy**2)
    return np.array([motion, np.maximum(tt - motion, 0)], np.float32)


def _compute_mean_product(a: FloatArray, b: FloatArray) -> NDArray[np.float64]:
    return np.asarray(np.einsum("yxt,yxt->t", a, b) / (len(a) * a.shape[1]), np.float64)
