"""Each Triton kernel beside the same step in plain torch, on the GPU: `make gpu`.

Both sides take and give what the pipeline does, so transfers count.
"""

import sys

import av
import numpy as np
import torch
from torch.utils.benchmark import Timer

from forensix.dsp.hashing import BAND_BINS, ENVELOPE_BINS
from forensix.gpu import DEVICE, download, upload
from forensix.testing.kernels import get_kernel
from forensix_camera_model.kernels.reference import build_colour_matrix
from forensix_provenance.analyzers.pixels.paper import build_gaussian_filter
from forensix_provenance.kernels.reference import apply_high_pass
from forensix_splice.kernels.reference import (
    BLOCK_FRAMES,
    HARMONIC_COUNT,
    NOISE_POWER,
    compute_twiddles,
)


def extract_rgb_patches(luma, blue, red, corners, matrix):
    full = [upload(plane).repeat_interleave(2, 0).repeat_interleave(2, 1) for plane in (blue, red)]
    planes, matrix = torch.stack([upload(luma), *full]), upload(matrix)
    patches = torch.stack([planes[:, y : y + 256, x : x + 256] for y, x in corners]).float()
    rgb = torch.einsum("cp,npyx->ncyx", matrix[:, :3], patches) + matrix[:, 3, None, None]
    return download((rgb + 0.5).clamp(0, 255).byte())


def demodulate(bins, centres, size):
    offsets = torch.fft.fftfreq(size, 1 / size, device=DEVICE).round().long()
    taper = torch.sin(torch.pi / 2 * (4 - 8 * offsets.abs() / size).clamp(max=1))
    return download(torch.fft.ifft(upload(bins)[upload(centres)[:, None] + offsets] * taper))


def compute_sliding_sums(weights, track, reference):
    weights, track, reference = (upload(x, torch.float32) for x in (weights, track, reference))
    differences = track - reference.unfold(0, len(track), 1)
    terms = differences.isfinite().float(), differences.nan_to_num(), differences.nan_to_num() ** 2
    return download(torch.stack([term @ weights for term in terms]))


def correlate_cells(voice, lips, cell):
    products = torch.einsum("tc,tcs->ts", upload(voice), upload(lips).unfold(0, 301, 1))
    return download(products.reshape(-1, cell, 301).sum(1))


def sum_phase_harmonics(samples, window, hop, block_count):
    size = len(window) // 2
    frames = upload(samples).unfold(0, 2 * size, hop)[: block_count * BLOCK_FRAMES] * upload(window)
    folded = torch.complex(frames[:, :size], -frames[:, size:]) * upload(compute_twiddles(size))
    squares = torch.fft.fft(folded).square()
    phasors = (squares / (squares.abs() + NOISE_POWER)).reshape(block_count, BLOCK_FRAMES, 1, size)
    return download(phasors.expand(-1, -1, HARMONIC_COUNT, -1).cumprod(2).sum(1))


def find_band_peaks(samples, frame_size, hop, band_count):
    window = torch.hann_window(frame_size, periodic=False, device=DEVICE)
    spectra = torch.fft.rfft(upload(samples).unfold(0, frame_size, hop) * window)
    magnitudes = spectra[:, : band_count * BAND_BINS].abs()
    envelope = torch.avg_pool1d(magnitudes, ENVELOPE_BINS, 1, ENVELOPE_BINS // 2, False, False)
    detail = magnitudes / envelope
    return download((detail / detail.mean(0)).reshape(-1, band_count, BAND_BINS).argmax(2).byte())


def generate_cases():
    random = np.random.default_rng(0)

    def draw_normal(*shape):
        return random.standard_normal(shape, np.float32)

    planes = [random.integers(0, 256, (1080 // n, 1920 // n), np.uint8) for n in (1, 2, 2)]
    corners, matrix = (
        2 * random.integers(400, size=(10, 2)),
        build_colour_matrix(av.VideoFrame(2, 2)),
    )
    luma = upload(random.integers(0, 256, (32, 3, 256, 256), np.uint8))
    yield "camera_model", "rgb_patches", extract_rgb_patches, (*planes, corners, matrix)
    yield (
        "provenance",
        "high_pass",
        apply_high_pass,
        (luma, build_gaussian_filter().taps.to(DEVICE)),
    )
    yield (
        "enf",
        "demodulate",
        demodulate,
        (np.fft.rfft(draw_normal(115_200)), 4800 * np.arange(1, 10), 3840),
    )
    yield (
        "enf",
        "sliding_sums",
        compute_sliding_sums,
        (np.full(300, 1 / 300), draw_normal(300), draw_normal(500_000)),
    )
    yield (
        "dubbing",
        "windowed_correlation",
        correlate_cells,
        (draw_normal(3000, 10), draw_normal(3300, 10), 10),
    )
    audio, window = 1000 * draw_normal(2_800_000), np.hanning(2048).astype(np.float32)
    yield "splice", "phase_harmonics", sum_phase_harmonics, (audio, window, 1024, 168)
    yield "splice", "band_peaks", find_band_peaks, (audio[:131_520], 512, 64, 16)


def measure_seconds(function, arguments):
    timer = Timer("function(*arguments)", globals={"function": function, "arguments": arguments})
    return timer.blocked_autorange(min_run_time=1).median


if __name__ == "__main__":
    if DEVICE != "cuda" or not torch.cuda.is_available():
        sys.exit("This benchmark needs an NVIDIA GPU.")
    print(f"{torch.cuda.get_device_name()}\n\n| Kernel | Triton | Plain torch | Ratio |")
    for plugin, name, plain, arguments in generate_cases():
        kernel = get_kernel(plugin, name).triton
        outputs = (torch.as_tensor(function(*arguments)) + 0.0 for function in (kernel, plain))
        agreement = torch.isclose(*outputs, atol=1, rtol=0.01).float().mean()
        assert agreement > 0.999, name  # rounding can decide an argmax
        triton_time, torch_time = (measure_seconds(f, arguments) for f in (kernel, plain))
        cells = f"{1000 * triton_time:.3f} ms | {1000 * torch_time:.3f} ms"
        print(f"| {plugin} {name} | {cells} | {torch_time / triton_time:.1f}x |")
