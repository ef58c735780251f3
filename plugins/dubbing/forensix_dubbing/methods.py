"""The table of training methods. This module imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

type SpeechEncoding = Literal["whisper", "mfcc"]
type LipEncoding = Literal["appearance", "landmarks"]
type Projection = Literal["cca", "pca", "cca-pca"]

CLASSES = MATCHED, DUBBED = "matched", "dubbed"


@dataclass(frozen=True)
class Method:
    speech_encoding: SpeechEncoding
    lstm_projection: Projection | None = None
    """The projection before the LSTM; None scores by canonical correlation alone."""
    lip_encoding: LipEncoding = "landmarks"


DEFAULT_METHOD = "whisper-cca"
METHODS = {
    DEFAULT_METHOD: Method("whisper", lip_encoding="appearance"),
    "cca": Method("mfcc"),
    "cca-lstm": Method("mfcc", "cca"),
    "pca-lstm": Method("mfcc", "pca"),
    "cca-pca-lstm": Method("mfcc", "cca-pca"),
}


def get_method(name: str | None) -> Method:
    return METHODS[name or DEFAULT_METHOD]
