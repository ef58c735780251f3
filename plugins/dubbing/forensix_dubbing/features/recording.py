"""The features extracted from one file."""

from typing import Any, TypedDict

import numpy as np

from forensix.utils.arrays import FloatArray
from forensix_dubbing.features.faces.lips import FaceTrack
from forensix_dubbing.features.speech.chunks import SpeechChunk, list_speech_steps
from forensix_dubbing.features.time_series import STEP_RATE_HZ, split_at_changes


class MouthSample(TypedDict):
    time: float
    eye_span_pixels: float
    detail: float
    """The fine texture around the eyes, in grey levels. Compression and scaling remove it."""
    features: FloatArray
    """(384,) image features of a talking mouth."""


class Recording(TypedDict):
    faces: list[FaceTrack]
    """In order of appearance."""
    speech: list[SpeechChunk]
    cuts: list[float]
    """The times of shot cuts, in seconds."""
    mouths: list[MouthSample]
    """Empty if the model has no lip-synthesis probe."""


def describe_recording(recording: Recording) -> dict[str, Any]:
    """Return the `details` of a result that need no model. Times are in seconds."""
    steps = list_speech_steps(recording["speech"])
    spans = [steps[run] for run in split_at_changes(steps - np.arange(len(steps)))]
    return {
        "offset_ms": None,
        "speech_seconds": round(len(steps) / STEP_RATE_HZ, 1),
        "speech": [[max(s[0], 0) / STEP_RATE_HZ, (s[-1] + 1) / STEP_RATE_HZ] for s in spans],
        "faces": [
            {
                "face": number,
                "start": face["start_step"] / STEP_RATE_HZ,
                "end": (face["start_step"] + len(face["lips"])) / STEP_RATE_HZ,
                "eye_span_pixels": round(face["eye_span_pixels"]),
            }
            for number, face in enumerate(recording["faces"], 1)
        ],
        "cuts": [round(time, 3) for time in recording["cuts"]],
    }
