"""The summary and the report sections of a comparison of two files."""

from collections.abc import Iterator

import cv2

from forensix.comparison.frames import FramePair
from forensix.comparison.results import Comparison, Match, Relation, Transformation
from forensix.media.pictures import encode_jpeg
from forensix.sections import Picture, Pictures, Section, Span, Table, Text, Timeline
from forensix.utils.arrays import Array
from forensix.utils.formatting import format_list, format_time, format_time_range

_PICTURE_SIDE_PIXELS = 480
_RELATIONS: dict[Relation, str] = {
    "identical": "The files are identical, byte for byte.",
    "same_streams": "The files hold the same coded streams; only the container differs.",
    "same_content": "The files hold the same recording, from start to end.",
    "overlap": "The files share part of a recording.",
    "unrelated": "No shared video or audio was found.",
}
_TRANSFORMATIONS: dict[Transformation, str] = {
    "rescaled": "rescaled",
    "cropped": "cropped",
    "extended": "extended beyond A's edges",
    "mirrored": "mirrored",
    "rotated": "rotated",
    "overlaid": "different in a region (a caption, a logo or retouching)",
}


def build_summary(comparison: Comparison) -> str:
    sentences = [_RELATIONS[comparison.relation]]
    if bool(comparison.video) != bool(comparison.audio):
        sentences.append(
            f"The match rests on the {'video' if comparison.video else 'audio'} alone."
        )
    if kinds := dict.fromkeys(each.kind.replace("_", " ") for each in comparison.differences):
        sentences.append(f"Differences in B: {', '.join(kinds)}.")
    if phrases := [_TRANSFORMATIONS[name] for name in comparison.transformations]:
        sentences.append(f"B's frames are {format_list(phrases)}.")
    if earlier := comparison.earlier_generation:
        sentences.append(f"{earlier.upper()} is likelier the earlier generation.")
    elif comparison.relation not in ("identical", "unrelated"):
        sentences.append("Which is the earlier generation is inconclusive.")
    return " ".join(sentences)


def build_sections(comparison: Comparison, pair: FramePair | None) -> list[Section]:
    files = {"A": comparison.a, "B": comparison.b}
    file_rows = [[side, file.name, f"{file.bytes:,}", file.sha256] for side, file in files.items()]
    difference_rows = [
        [
            each.kind.replace("_", " "),
            format_time_range(each.start, each.end),
            format_time_range(each.b_start, each.b_end),
            each.text,
        ]
        for each in comparison.differences
    ]
    match_rows = [
        _build_match_row(stream, match)
        for stream, matches in [("video", comparison.video), ("audio", comparison.audio)]
        for match in matches
    ]
    cue_rows = [[cue.earlier.upper(), cue.text] for cue in comparison.generation_cues]
    tables = [
        Table("Files", ["", "Name", "Bytes", "SHA-256"], file_rows),
        Table("Differences", ["Kind", "In A", "In B", "Description"], difference_rows),
        Table("Matching segments", ["Stream", "In A", "In B", "Speed of B"], match_rows),
        Table("Indications of the earlier generation", ["Earlier", "Reason"], cue_rows),
    ]
    return [
        Text(f"Relation: {comparison.relation}", comparison.summary),
        *(table for table in tables if table.rows),
        *_build_timelines(comparison),
        *([_build_pictures(pair)] if pair else []),
    ]


def _build_match_row(stream: str, match: Match) -> list[str]:
    range_a = format_time_range(match.start, match.end)
    return [stream, range_a, format_time_range(match.b_start, match.b_end), f"{match.speed:.2f}"]


def _build_timelines(comparison: Comparison) -> Iterator[Timeline]:
    lanes = {
        name: [Span(match.start, match.end) for match in matches]
        for name, matches in [("video in B", comparison.video), ("audio in B", comparison.audio)]
        if matches
    }
    for each in comparison.differences:
        lanes.setdefault(each.kind.replace("_", " "), []).append(Span(each.start, each.end))
    if comparison.differences:
        yield Timeline("A's timeline", lanes)


def _build_pictures(pair: FramePair) -> Pictures:
    return Pictures(
        "Matching frames",
        [
            Picture(f"A at {format_time(pair.time_a)}", _encode_image(pair.image_a)),
            Picture(f"B at {format_time(pair.time_b)}", _encode_image(pair.image_b)),
        ],
    )


def _encode_image(image: Array) -> str:
    scale = min(_PICTURE_SIDE_PIXELS / max(image.shape), 1)
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    resized: Array = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return encode_jpeg(resized)
