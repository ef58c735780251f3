"""The papers' methods: joint features, a linear projection, and an LSTM on windows of 1 s."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from forensix.runtime import Network
from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.synchrony.matching import CELL_STEPS
from forensix_dubbing.features.time_series import STEP_RATE_HZ, slice_padded
from forensix_dubbing.settings import Join

WINDOW_STEPS = STEP_RATE_HZ
_VIDEO_FRAMES, _MFCC_FRAMES = 25, 100  # in a window, at the papers' rates
_STACKED_VIDEO_FRAMES = 5


def equalize_rates(
    lips: FloatArray, voice: FloatArray, join: Join
) -> tuple[FloatArray, FloatArray]:
    """Convert (windows, WINDOW_STEPS, features) arrays to sequences of one length."""
    video_frames = lips[:, ::2]
    if join == "video_up":
        return lips.repeat(2, axis=1), voice.reshape(len(voice), _MFCC_FRAMES, -1)
    if join == "audio_down":
        grouped = voice.reshape(len(voice), _VIDEO_FRAMES, _MFCC_FRAMES // _VIDEO_FRAMES, -1)
        return video_frames, grouped.mean(axis=2)
    length = _VIDEO_FRAMES // _STACKED_VIDEO_FRAMES
    return video_frames.reshape(len(lips), length, -1), voice.reshape(len(voice), length, -1)


@dataclass(frozen=True)
class LstmMatcher:
    """The projection is part of the network, so features are kept unprojected."""

    network: Network
    join: Join
    max_search_steps: int = 15 * STEP_RATE_HZ
    is_weighted: bool = False

    def project_lips(self, lips: FloatArray) -> FloatArray:
        return lips

    def project_voice(self, voice: FloatArray) -> FloatArray:
        return voice

    def get_weights(self, features: FloatArray) -> FloatArray:
        return np.asarray(features.any(axis=1), np.float32)

    def score_cells(self, voice: FloatArray, lips: FloatArray, seconds: FloatArray) -> FloatArray:
        shift_count, window_cells = seconds.shape[1], WINDOW_STEPS // CELL_STEPS
        log_odds = np.zeros_like(seconds)
        for cell in range(0, len(seconds), window_cells):
            if not seconds[cell : cell + window_cells].any():
                continue
            start, stop = cell * CELL_STEPS, cell * CELL_STEPS + WINDOW_STEPS
            lip_range = slice_padded(lips, start, stop + shift_count - 1)
            lip_windows = sliding_window_view(lip_range, WINDOW_STEPS, axis=0).swapaxes(1, 2)
            voice_window = slice_padded(voice, start, stop)[None]
            video, audio = equalize_rates(lip_windows, voice_window, self.join)
            logits = self.network(np.concatenate([video, audio.repeat(shift_count, 0)], axis=2))
            log_odds[cell : cell + window_cells] = logits[:, 0] - logits[:, 1]
        return log_odds * seconds
