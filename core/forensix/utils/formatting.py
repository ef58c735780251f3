"""Formats times, lists and untrusted text for any renderer."""

import unicodedata
from collections.abc import Sequence

from forensix.utils.serialization import convert_to_json_types

_DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def format_time(seconds: float) -> str:
    """Format `seconds` as `[H:]M:SS.T`."""
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"


def format_time_range(start: float | None, end: float | None) -> str:
    return "-".join(dict.fromkeys(format_time(time) for time in (start, end) if time is not None))


def format_list(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def escape_control_characters(text: object) -> str:
    """Escape control and bidirectional characters, which could alter the display of `text`."""
    if (string := str(text)).isprintable():
        return string
    return "".join(map(_escape_character, convert_to_json_types(string)))


def _escape_character(character: str) -> str:
    if unicodedata.category(character) == "Cc" or character in _DIRECTION_OVERRIDES:
        return character.encode("unicode_escape").decode()
    return character
