"""Field-by-field comparison of a file's structure with recordings from one device."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import msgspec

from forensix.comparison.files import check_unchanged, open_file
from forensix.comparison.results import ComparisonResult, FileIdentity
from forensix.engine.redaction import is_location
from forensix.errors import MediaError, UsageError
from forensix.media import Media
from forensix.media.file import is_media
from forensix.sections import Section, Table, Text
from forensix.signature import read_signature
from forensix.utils import progress
from forensix.utils.files import list_visible_files

type Values = frozenset[str]
type Fields = dict[tuple[str, str], Values]
"""Values by (layer, field name). An empty set is absent; a missing key is unknown."""
type FieldStatus = Literal["matches", "differs", "varies"]

MIN_REFERENCES = 3
_MIN_CONTAINER_DIFFERENCES = 3
_MAX_UNMATCHED_FRACTION = 0.15  # references from several devices would make every field vary
_IDENTITY_TAGS = ("make", "model", "manufacturer", "encoder", "software", "android.version")
# A recording mode, the duration or the scene can change these on one device.
_MODE_FIELDS = frozenset({"frame size", "short side", "key frame gap", "reordered run"})
_MAX_LISTED_VALUES = 4


class FieldComparison(msgspec.Struct, frozen=True):
    layer: str
    name: str
    status: FieldStatus
    """`matches` a reference; else `differs` from a constant, or `varies` among the references."""
    value: list[str]
    reference_values: list[list[str]]
    """The distinct values of the references, the most frequent first."""
    matching_references: int


class ReferenceComparison(ComparisonResult, frozen=True, kw_only=True):
    """How a questioned file's structure and encoder settings relate to a device's."""

    file: FileIdentity
    references: list[FileIdentity]
    conclusion: Literal["consistent", "inconsistent", "inconclusive"]
    fields: list[FieldComparison]

    @property
    def title(self) -> str:
        return f"{self.file.name} compared with {len(self.references)} reference recordings"

    @property
    def file_stem(self) -> str:
        digest = hashlib.sha256("".join(each.sha256 for each in self.references).encode())
        return f"{self.file.short_hash}-references-{digest.hexdigest()[:8]}.comparison"

    def __repr__(self) -> str:
        return f"<ReferenceComparison {self.title}: {self.conclusion}>"


def compare_with_references(
    path: str | os.PathLike[str], directory: str | os.PathLike[str]
) -> ReferenceComparison:
    """Compare the file `path` with the recordings in `directory`. Nothing is decoded."""
    media, identity = open_file(path)
    questioned = _read_fields(media)
    references = dict(_read_references(Path(directory), media, identity))
    if not references:
        kind = "video" if media.video else "audio"
        raise UsageError(f"the reference directory {directory} holds no other {kind} recording")
    check_unchanged(media, identity)
    fields = [
        _compare_field(layer, name, value, known)
        for (layer, name), value in questioned.items()
        if (known := [each[layer, name] for each in references.values() if (layer, name) in each])
        and (value or any(known))
    ]
    comparison = _draw_conclusion(identity, list(references), fields)
    return msgspec.structs.replace(comparison, sections=_build_sections(comparison))


def _read_references(
    directory: Path, questioned: Media, questioned_identity: FileIdentity
) -> Iterator[tuple[FileIdentity, Fields]]:
    if not directory.is_dir():
        raise UsageError(f"the reference directory {directory} is not a directory")
    hashes = {questioned_identity.sha256}  # a file is no evidence about itself
    for path in filter(is_media, list_visible_files(directory)):
        try:
            media, identity = open_file(path)
            if _get_kind(media) != _get_kind(questioned):
                raise MediaError(f"{path}: it is {_get_kind(media)}, not {_get_kind(questioned)}")
            if identity.sha256 in hashes:
                raise MediaError(f"{path}: it is identical to the file or to another reference")
            hashes.add(identity.sha256)
            yield identity, _read_fields(media)
        except MediaError as error:
            progress.emit_warning(f"skipped the reference {error}")


def _get_kind(media: Media) -> str:
    return "a still image" if media.is_still else "video" if media.video else "audio"


def _read_fields(media: Media) -> Fields:
    """Return the signature's traits, the track format, the tags that name the device, and joins."""
    signature = read_signature(media)
    fields = {("container", name): values for name, values in signature.container.items()}
    fields |= {("stream", name): values for name, values in signature.stream.items()}
    if video := media.video:
        long_side, short_side = sorted([video.width, video.height], reverse=True)
        fields["stream", "frame size"] = frozenset({f"{long_side}x{short_side}"})
    elif audio := media.audio:  # a signature has no stream layer without video
        text = f"{audio.codec} {audio.profile or ''}, {audio.rate:g} Hz, {audio.channels} channels"
        fields["stream", "audio format"] = frozenset({text})
    for name in _IDENTITY_TAGS:
        values = [v for key, v in media.tags.items() if f".{key}".lower().endswith(f".{name}")]
        fields["tags", name] = frozenset(v for v in values if not is_location(name, v))
    fields["timeline", "joins"] = frozenset({"present"} if media.timeline.joins else ())
    return fields


def _compare_field(
    layer: str, name: str, value: Values, known: Sequence[Values]
) -> FieldComparison:
    counts = Counter(known)
    is_constant = len(counts) == 1 and name not in _MODE_FIELDS
    # Where references vary, an element that all or none of them have is still a constant.
    is_outside = len(value) > 1 and not (
        frozenset.intersection(*known) <= value <= frozenset.union(*known)
    )
    status: FieldStatus = "varies"
    if value in counts:
        status = "matches"
    elif is_constant or is_outside:
        status = "differs"
    distinct = [sorted(values) for values, _ in counts.most_common()]
    return FieldComparison(layer, name, status, sorted(value), distinct, counts[value])


def _draw_conclusion(
    file: FileIdentity, references: list[FileIdentity], fields: list[FieldComparison]
) -> ReferenceComparison:
    differing = [field for field in fields if field.status == "differs"]
    unmatched = [field for field in fields if field.status != "matches"]
    counts = f"{len(fields) - len(unmatched)} of {len(fields)} fields match a reference."
    conclusion: Literal["consistent", "inconsistent", "inconclusive"] = "inconclusive"
    if not differing and len(unmatched) <= _MAX_UNMATCHED_FRACTION * len(fields):
        conclusion = "consistent"
        text = (
            "The file is consistent with the references, as other devices of their type would be."
        )
    elif len(references) < MIN_REFERENCES:
        text = f"At least {MIN_REFERENCES} references are needed to tell what is constant."
    elif sum(field.layer == "container" for field in differing) >= _MIN_CONTAINER_DIFFERENCES:
        conclusion = "inconsistent"
        text = "The file is inconsistent with the references: other software wrote its container."
    else:
        text = "Another device, recording mode or software version could explain the differences."
    return ReferenceComparison(
        file=file,
        references=references,
        conclusion=conclusion,
        fields=fields,
        summary=f"{text} {counts}",
    )


def _build_sections(comparison: ReferenceComparison) -> list[Section]:
    count = len(comparison.references)
    unmatched = [
        [field.layer, field.name, field.status, *_describe_mismatch(field)]
        for field in comparison.fields
        if field.status != "matches"
    ]
    matched = [
        [
            field.layer,
            field.name,
            _format_values(field.value),
            f"{field.matching_references} of {count}",
        ]
        for field in comparison.fields
        if field.status == "matches"
    ]
    files = [("questioned", comparison.file), *(("reference", r) for r in comparison.references)]
    tables = [
        Table(
            "Fields that match no reference",
            ["Layer", "Field", "Status", "File", "References"],
            unmatched,
        ),
        Table("Fields that match", ["Layer", "Field", "Value", "References"], matched),
        Table(
            "Files", ["Role", "Name", "SHA-256"], [[role, f.name, f.sha256] for role, f in files]
        ),
    ]
    heading = Text(f"Conclusion: {comparison.conclusion}", comparison.summary)
    return [heading, *(table for table in tables if table.rows)]


def _describe_mismatch(field: FieldComparison) -> tuple[str, str]:
    """Return the file's and the references' values, without the elements that all share."""
    shared = set(field.value).intersection(*field.reference_values)
    value, *references = (
        _format_values([item for item in values if item not in shared])
        for values in [field.value, *field.reference_values]
    )
    return value, "; or ".join(references[:_MAX_LISTED_VALUES])


def _format_values(values: Sequence[str]) -> str:
    omitted = len(values) - _MAX_LISTED_VALUES
    text = ", ".join(values[:_MAX_LISTED_VALUES]) or "(none)"
    return f"{text} and {omitted} more" if omitted > 0 else text
