"""The index page of a report directory."""

from base64 import b64decode
from collections.abc import Sequence
from contextlib import suppress

import av
import numpy as np

from forensix.media.pictures import encode_jpeg
from forensix.rendering import summary, triage
from forensix.rendering.html.templating import render_template
from forensix.rendering.timeline import draw_waveform, encode_svg_uri
from forensix.results import Report

_MIN_FOOTNOTE_COUNT = 2  # a caveat of a single row is spelt out in that row
_THUMBNAIL_PIXELS = 96
_THUMBNAIL_WAVEFORM_COLUMNS = 48


def render_index(rows: Sequence[summary.Row]) -> str:
    rows = summary.sort_rows(rows)
    directory, names = summary.shorten_paths(rows)
    return render_template(
        "index.html",
        rows=rows,
        directory=directory,
        names=names,
        questions=summary.list_questions(rows),
        groups=summary.describe_groups(rows),
        footnotes=summary.number_caveats(rows, _MIN_FOOTNOTE_COUNT),
        summary=summary,
        triage=triage,
    )


def encode_thumbnail(report: Report) -> str:
    """Return a data URI of the middle key frame, or else of the waveform; empty without either."""
    if report.key_frames:
        with suppress(av.FFmpegError, ValueError):
            jpeg = b64decode(report.key_frames[len(report.key_frames) // 2].jpeg)
            (frame,) = av.CodecContext.create("mjpeg", "r").decode(av.Packet(jpeg))
            assert isinstance(frame, av.VideoFrame)
            scale = _THUMBNAIL_PIXELS / max(frame.width, frame.height)
            width, height = (max(round(side * scale), 1) for side in (frame.width, frame.height))
            rgb = frame.reformat(width, height, "rgb24", interpolation="AREA").to_ndarray()
            return f"data:image/jpeg;base64,{encode_jpeg(np.asarray(rgb, np.uint8))}"
    if report.audio_overview:
        columns = np.array_split(report.audio_overview.waveform, _THUMBNAIL_WAVEFORM_COLUMNS)
        return encode_svg_uri(draw_waveform([int(column.max(initial=0)) for column in columns]))
    return ""
