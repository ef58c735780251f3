"""What a model records about each reference camera, besides its classifier."""

from collections.abc import Sequence
from pathlib import PurePath

import msgspec

from forensix.dataset import Example
from forensix.results import Result
from forensix.signature import Signature
from forensix_camera_model.analyzers.sensor.inference import SensorProfile
from forensix_camera_model.analyzers.structure.makers import (
    ANDROID,
    NON_ANDROID_MAKERS,
    parse_maker,
)

CAMERAS_KEY = "references"
"""The bundle parameter that holds a `ReferenceCamera` for each class."""

_MODE_ASPECTS = ("short side", "codec", "sound rate")


class ReferenceCamera(msgspec.Struct, frozen=True):
    name: str
    claims: list[str]
    """The cameras that its files' tags name."""
    modes: list[str] = []
    """`describe_mode` of its files."""
    scene_count: int = 0
    """The groups that the dataset names. A file that is its own group is not counted."""
    sensor: SensorProfile = msgspec.field(default_factory=SensorProfile)

    @classmethod
    def from_files(
        cls, name: str, files: Sequence[tuple[Example, Signature, Result]]
    ) -> ReferenceCamera:
        """Describe a camera by its files, each with its signature and its structure result."""
        claims = {result.details["claimed"] for _, _, result in files} - {None}
        modes = {describe_mode(signature, result) for _, signature, result in files}
        scenes = {e.group for e, _, _ in files if PurePath(e.group).name != e.path.name}
        sensor = SensorProfile.from_videos([example.features["sensor"] for example, _, _ in files])
        return cls(name, sorted(claims), sorted(modes), len(scenes), sensor)

    def matches_maker(self, maker: str) -> bool:
        """True also where nothing is known of its maker."""
        makers = {known for text in (self.name, *self.claims) if (known := parse_maker(text))}
        is_android = not makers <= NON_ANDROID_MAKERS
        return not makers or maker in makers or (maker == ANDROID and is_android)

    def matches_claim(self, claim: str) -> bool:
        if self.claims:
            return claim in self.claims
        return (maker := parse_maker(claim)) is None or self.matches_maker(maker)


def describe_mode(signature: Signature, structure: Result) -> str:
    """Describe a file's recording mode and history, such as `1080 hevc 44100 original`."""
    values = [value for aspect in _MODE_ASPECTS for value in signature.stream.get(aspect, ())]
    is_original = structure.details["original"] == "consistent"
    return " ".join([*values, "original" if is_original else structure.findings[0].kind])
