"""The kernels of `reference` and `forensix.dsp.hashing`, in Triton."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator"
import torch
import triton
import triton.language as tl

from forensix.dsp.hashing import BAND_BINS, ENVELOPE_BINS, MIN_MAGNITUDE
from forensix.gpu import DEVICE, download, upload
from forensix.utils.arrays import Array, FloatArray
from forensix_splice.kernels.reference import (
    BLOCK_FRAMES,
    HARMONIC_COUNT,
    NOISE_POWER,
    compute_twiddles,
)

_TILE_BINS, _TILE_BANDS = 256, 16


def sum_phase_harmonics(
    samples: FloatArray, window: FloatArray, hop: int, block_count: int
) -> Array:
    size = len(window) // 2
    frames = upload(samples, torch.float32).unfold(0, 2 * size, hop)[: block_count * BLOCK_FRAMES]
    windowed = frames * upload(window, torch.float32)
    folded = torch.complex(windowed[:, :size], -windowed[:, size:])
    spectra = torch.fft.fft(folded * upload(compute_twiddles(size))).contiguous()
    sums = torch.empty((block_count, HARMONIC_COUNT, size), dtype=torch.complex64, device=DEVICE)
    _sum_powers[block_count, triton.cdiv(size, _TILE_BINS)](
        torch.view_as_real(spectra),
        torch.view_as_real(sums),
        size,
        NOISE_POWER,
        BLOCK_FRAMES,
        HARMONIC_COUNT,
        _TILE_BINS,
    )
    return download(sums)


def find_band_peaks(samples: FloatArray, frame_size: int, hop: int, band_count: int) -> Array:
    frames = upload(samples, torch.float32).unfold(0, frame_size, hop)
    window = torch.hann_window(frame_size, periodic=False, device=DEVICE)
    spectra = torch.fft.rfft(frames * window, norm="ortho")
    magnitudes = spectra[:, : band_count * BAND_BINS].abs().contiguous()
    detail = torch.empty_like(magnitudes)
    _divide_by_envelope[len(frames), triton.cdiv(detail.shape[1], _TILE_BINS)](
        magnitudes, detail, detail.shape[1], MIN_MAGNITUDE, ENVELOPE_BINS // 2, _TILE_BINS
    )
    peaks = torch.empty((len(frames), band_count), dtype=torch.uint8, device=DEVICE)
    _locate_peaks[len(frames), triton.cdiv(band_count, _TILE_BANDS)](
        detail, detail.mean(0) + MIN_MAGNITUDE, peaks, band_count, BAND_BINS, _TILE_BANDS
    )
    return download(peaks)


@triton.jit
def _divide_by_envelope(
    magnitudes, detail, bin_count, min_magnitude, RADIUS: tl.constexpr, TILE: tl.constexpr
):
    row, bins = tl.program_id(0) * bin_count, tl.program_id(1) * TILE + tl.arange(0, TILE)
    total, count = tl.zeros([TILE], tl.float32), tl.zeros([TILE], tl.float32)
    for tap in tl.static_range(2 * RADIUS + 1):
        neighbours = bins + (tap - RADIUS)
        exists = (neighbours >= 0) & (neighbours < bin_count)
        total += tl.load(magnitudes + row + neighbours, exists, 0.0)
        count += exists.to(tl.float32)
    envelope = total / tl.maximum(count, 1.0) + min_magnitude
    inside = bins < bin_count
    tl.store(detail + row + bins, tl.load(magnitudes + row + bins, inside, 0.0) / envelope, inside)


@triton.jit
def _locate_peaks(detail, means, peaks, band_count, BINS: tl.constexpr, TILE: tl.constexpr):
    row, bands = tl.program_id(0) * band_count, tl.program_id(1) * TILE + tl.arange(0, TILE)
    bins, inside = bands[:, None] * BINS + tl.arange(0, BINS)[None, :], bands < band_count
    values = tl.load(detail + row * BINS + bins, inside[:, None], 0.0)
    values /= tl.load(means + bins, inside[:, None], 1.0)
    tl.store(peaks + row + bands, tl.argmax(values, 1).to(tl.uint8), inside)


@triton.jit
def _sum_powers(
    spectra,
    sums,
    size,
    noise_power,
    FRAMES: tl.constexpr,
    HARMONICS: tl.constexpr,
    TILE: tl.constexpr,
):
    block = tl.program_id(0)
    bins = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inside = bins < size
    source = spectra + 2 * ((block * FRAMES + tl.arange(0, FRAMES)[:, None]) * size + bins[None, :])
    real, imaginary = (
        tl.load(source, inside[None, :], 0.0),
        tl.load(source + 1, inside[None, :], 0.0),
    )
    scale = 1 / (real * real + imaginary * imaginary + noise_power)
    cosine, sine = (real * real - imaginary * imaginary) * scale, 2 * real * imaginary * scale
    real, imaginary = cosine, sine
    for harmonic in tl.static_range(HARMONICS):
        target = sums + 2 * ((block * HARMONICS + harmonic) * size + bins)
        tl.store(target, tl.sum(real, 0), inside)
        tl.store(target + 1, tl.sum(imaginary, 0), inside)
        real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
