"""Estimate the hum's phase, and from it the grid frequency and its standard error.

The frequency is modelled as a random walk. Phase or frequency may also jump at a few knots, so
that a cut neither bends the track nor inflates the estimated wander.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from forensix.utils.arrays import Array
from forensix_enf.features.baseband import Baseband
from forensix_enf.features.hum_candidates import Hum
from forensix_enf.features.numeric import compute_moving_mean

KNOT_RATE = 2  # Hz
WANDER_GRID_HZ = 0.0007 * 1.5 ** np.arange(11)  # standard deviations of the walk in 1 s
TYPICAL_WANDER_HZ = 0.002
AMPLITUDE_RADIUS_S = 15  # a line's own complex amplitude may change this slowly
MIN_LINE_WEIGHT = 0.01
UNWRAP_SNR, MAX_UNWRAP_RADIUS_S = 10.0, 4  # the strongest line is averaged up to this SNR
MAX_KNOT_SNR = 1e4
JUMP_PENALTY = 13.0  # the chi-square that a jump must explain
MAX_JUMPS = 12
ITERATION_COUNT = 4
RIDGE, MIN_ATOM_ENERGY = 1e-9, 1e-3  # regularise jumps that the random walk can also explain


class PhaseTrack(NamedTuple):
    """Values at the knots. Times count from the start of the baseband."""

    times: Array
    offset: Array
    """Hz from nominal, over the second around each knot."""
    error: Array
    """The standard error of `offset`."""
    phase: Array
    """Radians of the fundamental ahead of a tone at the nominal frequency, jumps included."""
    wander_hz: float


def track_phase(hum: Hum) -> PhaseTrack:
    """Fit one phase to all harmonics by Gauss-Newton iteration, under the random-walk prior."""
    coarse = 2 * np.pi * np.cumsum(hum.offset) / hum.baseband.rate
    knots = hum.baseband.remove_phase(coarse).reduce_rate(KNOT_RATE)
    coarse = np.interp(knots.times, hum.baseband.times, coarse)
    size = len(coarse)
    roughness, jump_basis = _build_model_matrices(size)
    phase = coarse + _unwrap_strongest_line(knots, hum.power)
    for iteration in range(ITERATION_COUNT):
        gradient, curvature = _linearise_likelihood(knots.remove_phase(phase - coarse))
        target = phase + gradient / curvature
        if iteration % 2 == 0:
            wander_hz, jumps = _select_model(target, curvature, roughness, jump_basis)
        # The unknowns are the walk at each knot, followed by the size of each jump.
        design = np.hstack([np.eye(size), jump_basis[:, jumps]])
        weighted = curvature[:, None] * design
        precision = np.vstack([weighted, design[:, size:].T @ weighted])
        precision[np.diag_indices_from(precision)] += RIDGE
        precision[:size, :size] += roughness / wander_hz**2
        fitted = np.linalg.solve(precision, target @ weighted)
        phase = design @ fitted
    design[:, size:] *= np.array(jumps) >= size  # a phase jump is no change of frequency
    slope = np.asarray(np.gradient(design, axis=0)) * (KNOT_RATE / (2 * np.pi))
    variance = np.einsum("ij,ji->i", slope, np.linalg.solve(precision, slope.T))
    return PhaseTrack(knots.times, slope @ fitted, np.sqrt(np.abs(variance)), phase, wander_hz)


@lru_cache(maxsize=2)
def _build_model_matrices(size: int) -> tuple[Array, Array]:
    """Return the precision of a walk of unit wander, and the basis of jumps, for `size` knots.

    Column k of the basis is a phase jump at knot k; column `size + k` is a frequency jump there.
    """
    second_difference = np.diff(np.eye(size), 2, axis=0) * (KNOT_RATE**1.5 / (2 * np.pi))
    steps = np.tri(size)
    return second_difference.T @ second_difference, np.hstack([steps, np.cumsum(steps, 0)])


def _unwrap_strongest_line(knots: Baseband, power: Array) -> Array:
    """Return an initial phase of the fundamental."""
    snr = power * knots.weight.mean(1)
    line = snr.argmax()
    radius = min(int(UNWRAP_SNR / snr[line] / 2), MAX_UNWRAP_RADIUS_S * KNOT_RATE)
    smoothed = compute_moving_mean(knots.signal[line], radius)
    phase: Array = np.unwrap(np.angle(smoothed)) / knots.orders[line]
    return phase


def _linearise_likelihood(knots: Baseband) -> tuple[Array, Array]:
    """Return the gradient and curvature of the log likelihood in the phase, at each knot."""
    radius, orders = AMPLITUDE_RADIUS_S * KNOT_RATE, knots.orders[:, None]
    amplitude = compute_moving_mean(knots.signal, radius) / compute_moving_mean(
        knots.weight, radius
    )
    snr = np.abs(amplitude) ** 2 * knots.weight
    wiener_gain = 1 - 1 / (compute_moving_mean(snr, radius) * 2 * radius)
    weight = np.maximum(wiener_gain, MIN_LINE_WEIGHT) / (1 + snr / MAX_KNOT_SNR)
    gradient = 2 * orders * weight * (knots.signal * amplitude.conj()).imag
    return gradient.sum(0), (2 * orders**2 * weight * snr).sum(0) + 1e-3


def _select_model(
    target: Array, curvature: Array, roughness: Array, jump_basis: Array
) -> tuple[float, list[int]]:
    """Return the wander and the columns of `jump_basis` with the highest marginal likelihood."""
    root = np.sqrt(curvature)
    eigenvalues, modes = np.linalg.eigh(roughness / np.outer(root, root))
    # The first two modes are the straight lines, which the prior leaves free.
    eigenvalues, modes = np.maximum(eigenvalues[2:], 1e-12), modes[:, 2:].T * root
    measured, atoms = modes @ target, modes @ jump_basis
    weights = 1 / (1 + WANDER_GRID_HZ[:, None] ** 2 / eigenvalues)  # shape (wanders, modes)
    costs = weights @ measured**2 - np.log(weights).sum(1)
    costs += np.log(WANDER_GRID_HZ / TYPICAL_WANDER_HZ) ** 2
    correlations, energies = (weights * measured) @ atoms, weights @ atoms**2
    options = []
    for index, wander_hz in enumerate(WANDER_GRID_HZ.tolist()):
        gain, jumps = _select_jumps(atoms, weights[index], correlations[index], energies[index])
        options.append((costs[index] - gain, wander_hz, jumps))
    return min(options)[1:]


def _select_jumps(
    atoms: Array, weights: Array, correlations: Array, energies: Array
) -> tuple[float, list[int]]:
    """Run orthogonal matching pursuit over the columns of `atoms`; return net gain and columns.

    `correlations` and `energies` are each column's inner product under `weights` with the data
    and with itself. Updating these is faster than orthogonalising the columns.
    """
    jumps: list[int] = []
    projections = np.zeros((MAX_JUMPS, atoms.shape[1]))  # of each column on each direction
    total_gain = 0.0
    for count in range(min(MAX_JUMPS, len(atoms) // 2)):
        gains = correlations**2 / (np.maximum(energies, 0) + MIN_ATOM_ENERGY)
        if gains[best := int(gains.argmax())] < JUMP_PENALTY:
            break
        jumps.append(best)
        products = (weights * atoms[:, best]) @ atoms - projections[:, best] @ projections
        norm = np.sqrt(energies[best])
        projections[count], coefficient = products / norm, correlations[best] / norm
        correlations = correlations - coefficient * projections[count]
        energies = energies - projections[count] ** 2
        total_gain += coefficient**2 - JUMP_PENALTY
    return total_gain, jumps
