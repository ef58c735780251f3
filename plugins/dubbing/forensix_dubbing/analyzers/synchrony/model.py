"""Loading the synchrony model from a bundle."""

from functools import lru_cache
from typing import Any

import msgspec

from forensix.bundles import Bundle
from forensix.context import Context
from forensix.runtime import Network
from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.matchers.cca import ARRAY_NAMES, CcaMatcher
from forensix_dubbing.analyzers.synchrony.matchers.lstm import LstmMatcher
from forensix_dubbing.analyzers.synchrony.matching import Matcher
from forensix_dubbing.kernels.reference import correlate_cells
from forensix_dubbing.methods import LipEncoding, get_method
from forensix_dubbing.settings import DubbingSettings

NETWORK_FILE = "lstm.onnx"
DELAY_PARAMETER, LIP_ENCODING_PARAMETER = "voice_delay_steps", "lip_encoding"


def load_matcher(model: Bundle, context: Context[DubbingSettings] | None = None) -> Matcher:
    """Return the bundle's matcher, with the kernel for `context.device` if a context is given."""
    if get_method(model.card.method).lstm_projection:
        return LstmMatcher(_load_network(model), model.card.settings["join"])
    kernel = context.kernel("windowed_correlation") if context else correlate_cells
    delay_steps = int(model.card.parameters.get(DELAY_PARAMETER, 0))
    arrays: dict[str, Any] = {
        name: each for name, each in model.arrays.items() if name in ARRAY_NAMES
    }
    return CcaMatcher(**arrays, kernel=kernel, voice_delay_steps=delay_steps)


def get_lip_encoding(context: Context[DubbingSettings]) -> LipEncoding:
    """Return the encoding that the model was trained on, or else that of the method in training."""
    if not context.model:
        return get_method(context.method).lip_encoding
    name = context.model.card.parameters.get(LIP_ENCODING_PARAMETER, "landmarks")
    encoding: LipEncoding = msgspec.convert(name, LipEncoding)
    return encoding


def load_calibration(model: Bundle) -> Calibration:
    return msgspec.convert(model.card.parameters, Calibration)


@lru_cache(maxsize=4)
def _load_network(model: Bundle) -> Network:
    return Network(model.files[NETWORK_FILE])
