"""The results of a comparison. They hold file names and hashes, but no directory or location."""

from pathlib import Path
from typing import Literal, Self

import msgspec

from forensix.errors import MediaError
from forensix.sections import Section
from forensix.utils.files import get_cached_sha256
from forensix.utils.serialization import convert_to_json_types, encode_json

type Relation = Literal["identical", "same_streams", "same_content", "overlap", "unrelated"]
type Stream = Literal["video", "audio"]
type Side = Literal["a", "b"]
type DifferenceKind = Literal[
    "removed",
    "inserted",
    "replaced",
    "reordered",
    "repeated",
    "sped_up",
    "slowed_down",
    "revoiced",
    "muted",
    "audio_shifted",
]
type Transformation = Literal["rescaled", "cropped", "extended", "mirrored", "rotated", "overlaid"]

_STEM_HASH_DIGITS = 12
_DESCRIPTIONS: dict[DifferenceKind, str] = {
    "removed": "B lacks these {seconds_a:.1f} s.",
    "inserted": "B has {seconds_b:.1f} s here that A lacks.",
    "replaced": "B's {stream} does not match A's here.",
    "reordered": "B has this segment at another position.",
    "repeated": "B has this segment more than once.",
    "sped_up": "B plays this segment at {speed:.2f} times the speed.",
    "slowed_down": "B plays this segment at {speed:.2f} times the speed.",
    "revoiced": "The video matches, but B has other audio.",
    "muted": "The video matches, but B is silent.",
    "audio_shifted": "The video matches, but B's audio is from another time in A.",
}


class FileIdentity(msgspec.Struct, frozen=True):
    name: str
    bytes: int
    sha256: str

    @classmethod
    def from_path(cls, path: Path) -> Self:
        try:
            name = convert_to_json_types(path.name)
            return cls(name, path.stat().st_size, get_cached_sha256(path))
        except OSError as error:
            raise MediaError(f"cannot read it: {error.strerror}") from error

    @property
    def short_hash(self) -> str:
        return self.sha256[:_STEM_HASH_DIGITS]


class Match(msgspec.Struct, frozen=True):
    """A segment that both files hold. `start` and `end` are seconds on A's timeline."""

    start: float
    end: float
    b_start: float
    b_end: float
    speed: float
    """How many times faster B plays it."""


class Difference(msgspec.Struct, frozen=True):
    """An edit that turns A into B. `start` and `end` are seconds on A's timeline."""

    kind: DifferenceKind
    start: float
    end: float
    b_start: float
    b_end: float
    stream: Stream
    """The stream whose alignment shows it."""
    text: str

    @classmethod
    def from_ranges(
        cls,
        kind: DifferenceKind,
        stream: Stream,
        range_a: tuple[float, float],
        range_b: tuple[float, float],
        speed: float = 1.0,
    ) -> Self:
        start, end, b_start, b_end = map(round_seconds, [*range_a, *range_b])
        text = _DESCRIPTIONS[kind].format(
            seconds_a=end - start, seconds_b=b_end - b_start, stream=stream, speed=speed
        )
        return cls(kind, start, end, b_start, b_end, stream, text)


class GenerationCue(msgspec.Struct, frozen=True):
    """An indication that the file `earlier` is closer to the recording than the other."""

    earlier: Side
    text: str


class ComparisonResult(msgspec.Struct, frozen=True, kw_only=True):
    """The fields that both kinds of comparison have."""

    schema: int = 1
    summary: str
    sections: list[Section] = []
    """The complete result, for the renderers. `to_json` omits it."""

    def to_json(self) -> str:
        fields = msgspec.structs.asdict(self)
        return encode_json({name: value for name, value in fields.items() if name != "sections"})


class Comparison(ComparisonResult, frozen=True, kw_only=True):
    """How file B relates to file A."""

    a: FileIdentity
    b: FileIdentity
    relation: Relation
    differences: list[Difference] = []
    transformations: list[Transformation] = []
    """How B's frames differ from A's."""
    video: list[Match] = []
    audio: list[Match] = []
    earlier_generation: Side | None = None
    """None unless two or more cues agree and none opposes them."""
    generation_cues: list[GenerationCue] = []

    @property
    def title(self) -> str:
        return f"{self.a.name} compared with {self.b.name}"

    @property
    def file_stem(self) -> str:
        return f"{self.a.short_hash}-{self.b.short_hash}.comparison"

    def __repr__(self) -> str:
        return f"<Comparison {self.title}: {self.relation}, {len(self.differences)} differences>"


def round_seconds(seconds: float) -> float:
    return round(max(0.0, float(seconds)), 2)
