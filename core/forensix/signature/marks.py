"""The result type of the Apple and Android rules."""

from typing import Literal

import msgspec


class CaptureMark(msgspec.Struct, frozen=True):
    """One way in which a file differs from a camera recording."""

    kind: Literal["export", "screen_recording", "app"]
    """`export`: a gallery's copy that keeps the camera's tags. `app`: any other writer."""
    text: str
    """A clause in lower case, such as "it lacks the make tag"."""
    is_conclusive: bool = False
    """Whether it rules out a camera original. Otherwise it only prevents calling the file one."""
    tool: str | None = None
    """`apple_photos`, `ios_screen_recording` or `macos_screen_recording`, if the mark names one."""
