import numpy as np
import pytest
from talkers import SAMPLE_RATE_HZ

from forensix.engine.runner import Detector
from forensix.errors import NotApplicableError
from forensix.media import Media
from forensix.testing import mains_hum, moving_pattern, write_media


def list_requested_times(path, frames, audio, key_interval):
    """Write a clip of 5 frames a second, and return the times of the frames that are requested."""
    options = {"g": str(key_interval), "sc_threshold": "0"}
    write_media(path, frames=frames, fps=5, sound=audio, rate=SAMPLE_RATE_HZ, video_options=options)
    media = Media(path)
    needs, _ = Detector.create("dubbing").with_model().create_reader(media)
    return media.packets.time[list(needs.frames.numbers)]


def test_no_frame_is_decoded_without_speech(talker, tmp_path):
    with pytest.raises(NotApplicableError, match="No speech"):
        list_requested_times(
            tmp_path / "a.mp4", talker.frames[:20], mains_hum(4, SAMPLE_RATE_HZ), 5
        )


def test_frames_far_from_speech_are_skipped(talker, tmp_path):
    audio = np.pad(talker.audio, (0, 32 * SAMPLE_RATE_HZ))
    times = list_requested_times(tmp_path / "a.mp4", talker.frames, audio, 5)
    assert (times.min(), times.max()) == pytest.approx((0, 20.5), abs=0.5)


@pytest.mark.parametrize(
    ("key_interval", "is_blank", "first_time"),
    [(5, False, 8), (50, False, 10), (55, False, 0), (50, True, 0)],
)
def test_frames_between_close_faceless_key_frames_are_skipped(
    talker, tmp_path, key_interval, is_blank, first_time
):
    """The face appears at 11.6 s."""
    background = np.resize(next(iter(moving_pattern(1))), talker.frames[0].shape) * (not is_blank)
    frames = [background] * 58 + talker.frames[:22]
    times = list_requested_times(tmp_path / "a.mp4", frames, np.tile(talker.audio, 2), key_interval)
    assert times.min() == pytest.approx(first_time, abs=0.1)
