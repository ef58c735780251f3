"""Simulated faults of a recording, applied to its samples or to its video frames."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.signal import fftconvolve, resample_poly

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features import pretrained
from forensix_dubbing.features.faces.networks import OUTER_EYE_CORNERS, FaceDetector, FaceMesh
from forensix_dubbing.features.faces.regions import Image
from forensix_dubbing.features.faces.tracking import FaceTracker, TrackedFrame
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ

UPPER_LIP, CHEEK = 13, 50  # landmark indices
COVER_ANCHOR_INTERVAL_SECONDS = 0.22


def add_echo(samples: FloatArray, random: np.random.Generator) -> FloatArray:
    """Add three echoes at 0.9, 0.8 and 0.7 of the amplitude, 0.1 to 0.4 s apart."""
    delay = int(random.uniform(0.1, 0.4) * SAMPLE_RATE_HZ)
    response = np.zeros(3 * delay + 1)
    response[::delay] = 1, 0.9, 0.8, 0.7
    return fftconvolve(samples, response)[: len(samples)]


def add_reverberation(samples: FloatArray, random: np.random.Generator) -> FloatArray:
    """Use an RT60 of 1 to 3 s, with the reverberation 10 dB above the direct sound."""
    decay = np.logspace(0, -3, int(random.uniform(1, 3) * SAMPLE_RATE_HZ))
    response = random.normal(size=len(decay)) * decay
    response *= 10**0.5 / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response)[: len(samples)]


def add_music(
    samples: FloatArray, random: np.random.Generator, pieces: Sequence[FloatArray]
) -> FloatArray:
    """Add an excerpt of one of `pieces`, 0 to 10 dB above the speech."""
    music = pieces[random.integers(len(pieces))]
    excerpt = np.resize(np.roll(music, random.integers(len(music))), len(samples))
    return samples + excerpt * samples.std() / excerpt.std() * 10 ** random.uniform(0, 0.5)


def add_voice(samples: FloatArray, other_samples: FloatArray) -> FloatArray:
    """Add another speaker, who talks throughout at half the power."""
    other = np.resize(other_samples, len(samples))
    return samples + other * samples.std() / other.std() / 2**0.5


def misread_sample_rate(samples: FloatArray, random: np.random.Generator) -> FloatArray:
    """Play 44.1 kHz audio at 48 kHz, or the reverse."""
    return resample_poly(samples, *random.permutation([147, 160]))


def repeat_frames(frames: Sequence[Image], fps: float, random: np.random.Generator) -> list[Image]:
    """Keep 3 to 10 frames a second, each repeated to fill the original rate."""
    period = fps / random.uniform(3, 10)
    return [frames[int(index // period * period)] for index in range(len(frames))]


def stall_frames(frames: Sequence[Image], fps: float, random: np.random.Generator) -> list[Image]:
    """Freeze the video for 0.4 to 1.2 s in every 2 s."""
    period, running = round(2 * fps), round(random.uniform(0.8, 1.6) * fps)
    return [frames[min(index, index - index % period + running)] for index in range(len(frames))]


def cover_mouth(
    frames: Sequence[Image], fps: float, random: np.random.Generator
) -> Iterator[Image]:
    """Draw four fingers, or a piece of the background, that wobble in front of each mouth."""
    is_hand, angle, phases = random.random() < 0.5, random.uniform(-1, 1), random.uniform(0, 6, 2)
    for frame, tracked in zip(frames, _track_faces(frames, fps), strict=True):
        covered, time = frame.copy(), tracked.time
        for landmarks in tracked.faces.values():
            points = landmarks[:, :2]
            eye_span = float(np.linalg.norm(np.subtract(*points[OUTER_EYE_CORNERS])))
            wobble = np.sin(phases + np.array([7, 9]) * time) + np.sin([17 * time, 21 * time]) / 2
            centre = points[UPPER_LIP] + eye_span * (0.05 * wobble + [0, 0.05])
            if is_hand:
                skin = cv2.getRectSubPix(frame, (1, 1), points[CHEEK].tolist())[0, 0]
                _draw_fingers(covered, centre, eye_span, angle, skin)
            else:
                _paste_background(covered, centre, eye_span)
        yield covered


def _track_faces(frames: Sequence[Image], fps: float) -> Iterator[TrackedFrame]:
    networks = FaceDetector(pretrained.FACE_DETECTOR.find()), FaceMesh(pretrained.FACE_MESH.find())
    tracker = FaceTracker(*networks, COVER_ANCHOR_INTERVAL_SECONDS)
    for index, frame in enumerate(frames):
        luma, red, blue = cv2.split(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb))
        yield from tracker.push_frame(index / fps, [luma, blue[::2, ::2], red[::2, ::2]], False)
    yield from tracker.flush_frames()


def _draw_fingers(
    frame: Image, centre: FloatArray, eye_span: float, angle: float, skin: Image
) -> None:
    for position in (-1.5, -0.5, 0.5, 1.5):
        finger = centre + 0.19 * eye_span * position * np.array([-np.sin(angle), np.cos(angle)])
        for width, shade in [(0.23, 0.7), (0.17, 0.9), (0.1, 1.0)]:
            box = finger.tolist(), (1.2 * eye_span, width * eye_span), float(np.degrees(angle))
            cv2.ellipse(frame, box, (skin * shade).tolist(), -1, cv2.LINE_AA)


def _paste_background(frame: Image, centre: FloatArray, eye_span: float) -> None:
    half_size = eye_span * np.array([0.45, 0.3])
    (left, top), (right, bottom) = np.clip(
        [centre - half_size, centre + half_size], 0, None
    ).astype(int)
    target = frame[top:bottom, left:right]
    if target.size:
        target[:] = cv2.resize(frame[: len(frame) // 3, : frame.shape[1] // 3], target.shape[1::-1])
