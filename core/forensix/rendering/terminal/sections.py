"""Sections as text: tables, and plots drawn with block characters."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text as RichText

from forensix.rendering.terminal.console import create_console, escape_text
from forensix.sections import Image, Pictures, Section, Series, Table, Text, Timeline

_PLOT_COLUMNS = 72
_IMAGE_ROWS = 12
_BARS = "▁▂▃▄▅▆▇█"
_SHADES = " ░▒▓█"


def print_sections(sections: Iterable[Section]) -> None:
    for section in sections:
        create_console().print(render_section(section), "")


def render_section(section: Section) -> RenderableType:
    title = escape_text(section.title, "underline")
    match section:
        case Text():
            return Group(title, *map(escape_text, section.text.splitlines()))
        case Table():
            return Group(title, _render_table(section))
        case Series():
            return Group(title, *_render_series(section))
        case Image():
            return Group(title, *_render_image(section))
        case Timeline():
            return Group(title, *_render_timeline(section))
        case Pictures():
            return Group(title, *(escape_text(picture.caption) for picture in section.pictures))


def _render_table(section: Table) -> RichTable:
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in section.columns:
        table.add_column(escape_text(column), overflow="fold")
    for row in section.rows:
        table.add_row(*map(escape_text, row))
    return table


def _render_series(section: Series) -> list[RichText]:
    if not section.x:
        return []
    x = np.array(section.x)
    span = (float(x.min()), float(x.max()))
    width = min(len(x), _PLOT_COLUMNS)
    columns = _quantize_values(x, span, width)
    lines = []
    for name, values in section.lines.items():
        y = np.array(values, float)
        is_finite = np.isfinite(y)
        if not is_finite.any():
            continue
        low, high = y[is_finite].min(), y[is_finite].max()
        counts = np.bincount(columns[is_finite], minlength=width)
        means = np.bincount(columns[is_finite], y[is_finite], width) / np.maximum(counts, 1)
        levels = _quantize_values(means, (low, high), len(_BARS))
        bars = (_BARS[level] if n else " " for level, n in zip(levels, counts, strict=True))
        lines += [escape_text(f"{name}: {low:.5g} to {high:.5g} {section.y_label}", "dim")]
        lines += [RichText("".join(bars))]
    return lines + _render_axis(span, section.x_label, section.marks, width)


def _render_image(section: Image) -> list[RichText]:
    pixels = np.array(section.rows, float)
    if not pixels.size:
        return []
    for axis, size in enumerate((_IMAGE_ROWS, _PLOT_COLUMNS)):
        edges = np.arange(size) * pixels.shape[axis] // size
        pixels = np.maximum.reduceat(pixels, edges, axis)  # the maximum keeps thin lines visible
    levels = _quantize_values(pixels, (0, 255), len(_SHADES))
    low, high = section.y_range
    return [
        escape_text(f"{section.y_label}: {low:.5g} (bottom) to {high:.5g} (top)", "dim"),
        *(RichText("".join(_SHADES[level] for level in row)) for row in levels),
        *_render_axis(section.x_range, section.x_label, section.marks, _PLOT_COLUMNS),
    ]


def _render_timeline(section: Timeline) -> list[RichText]:
    lanes = {name: spans for name, spans in section.lanes.items() if spans}
    time_range = (0.0, max((span.end for spans in lanes.values() for span in spans), default=0))
    lines = []
    for name, spans in lanes.items():
        filled = np.zeros(_PLOT_COLUMNS, bool)
        for first, last in _quantize_values(
            np.array([(s.start, s.end) for s in spans]), time_range, len(filled)
        ):
            filled[first : last + 1] = True
        lines += [escape_text(name, "dim"), RichText("".join(np.where(filled, "█", " ")))]
    return lines + _render_axis(time_range, "s", [], _PLOT_COLUMNS)


def _render_axis(
    span: tuple[float, float], label: str, marks: Sequence[float], width: int
) -> list[RichText]:
    marked = set(_quantize_values(np.array(marks), span, width))
    return [
        RichText("".join("▲" if column in marked else "─" for column in range(width))),
        escape_text(f"{span[0]:.5g} to {span[1]:.5g} {label}", "dim"),
    ]


def _quantize_values(
    values: NDArray[np.float64], span: tuple[float, float], count: int
) -> NDArray[np.intp]:
    """Return the index of each value among `count` equal bins over `span`."""
    fractions = (values - span[0]) / (span[1] - span[0] or 1)
    return np.clip(fractions * count, 0, count - 1).astype(np.intp)
