"""The training methods, and the video frames and network streams that each one uses."""

from dataclasses import dataclass

STRUCTURE = "structure"
P_FRAME_COUNT = 3
_I_FRAME, _P_FRAMES, _ALL_FRAMES = (
    slice(0, 1),
    slice(1, 1 + P_FRAME_COUNT),
    slice(0, 1 + P_FRAME_COUNT),
)


@dataclass(frozen=True)
class Method:
    has_network: bool = True
    video_frames: slice = _ALL_FRAMES
    """The input frames, out of an I-frame and the P-frames after it."""
    still_frames: slice = _I_FRAME
    """The same for a still image. A slice that includes P-frames makes stills unusable."""
    streams: tuple[str, ...] = ()
    """The convolutional streams from the paper. The compact network has none."""
    transfers: bool = False
    """Whether `start_from` applies."""


METHODS = {
    STRUCTURE: Method(has_network=False),
    "compact": Method(),
    "ind": Method(video_frames=_I_FRAME, streams=("ind",), transfers=True),
    "pred": Method(video_frames=_P_FRAMES, still_frames=_P_FRAMES, streams=("pred",)),
    "multiframe": Method(still_frames=_ALL_FRAMES, streams=("ind", "pred")),
    "baseline-ind": Method(video_frames=_I_FRAME, streams=("baseline-ind",)),
    "baseline-pred": Method(
        video_frames=_P_FRAMES, still_frames=_P_FRAMES, streams=("baseline-pred",)
    ),
}
NETWORK_METHODS = tuple(name for name, method in METHODS.items() if method.has_network)


def get_method(name: str | None) -> Method:
    return METHODS[name or STRUCTURE]


def get_frame_slice(name: str | None, is_still: bool = False) -> slice:
    """Return the frames that the method `name` reads, out of an I-frame and its P-frames."""
    method = get_method(name)
    return method.still_frames if is_still else method.video_frames
