"""The signature type, and similarity between sets of traits."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby, pairwise
from typing import Literal

import msgspec

type Layer = Literal["container", "stream"]
type Traits = dict[str, frozenset[str]]
"""Values by aspect, such as `{"brand": {"mp42 0"}}`.

An empty set means that the file has none. A missing aspect is unknown, and is never compared.
"""

_MIN_COVERAGE = 0.5


class Signature(msgspec.Struct, frozen=True):
    container: Traits = {}
    """The muxer's traits. Any rewrite of the file replaces them."""
    stream: Traits = {}
    """The encoders' traits. They survive a remux, but not a re-encode."""

    def get_traits(self, name: Layer) -> Traits:
        return self.container if name == "container" else self.stream


def compute_similarity(first: Traits, second: Traits) -> float:
    """Return the mean Jaccard index, from 0 to 1, of the aspects that both know and either has.

    If those are under `_MIN_COVERAGE` of the aspects that one side has, the shortfall counts as
    disagreement, so that a file of which little can be read does not match every reference.
    """
    overlaps = [
        len(values & second[aspect]) / len(values | second[aspect])
        for aspect, values in first.items()
        if aspect in second and (values or second[aspect])
    ]
    aspect_count = max(sum(map(bool, traits.values())) for traits in (first, second))
    return sum(overlaps) / max(len(overlaps), _MIN_COVERAGE * aspect_count, 1)


def compute_differences(first: Traits, second: Traits) -> dict[str, tuple[list[str], list[str]]]:
    """Map each differing aspect to the values only in `first` and those only in `second`."""
    return {
        aspect: (sorted(values - second[aspect]), sorted(second[aspect] - values))
        for aspect, values in first.items()
        if values != second.get(aspect, values)
    }


def build_traits(
    aspects: Mapping[str, Iterable[str] | str | int | None], prefix: str = ""
) -> Traits:
    """Build traits from single values or collections; None is unknown and "" is absent."""
    return {
        prefix + aspect: frozenset(
            filter(None, [str(value)] if isinstance(value, str | int) else value)
        )
        for aspect, value in aspects.items()
        if value is not None
    }


def build_adjacent_pairs(names: Iterable[str]) -> list[str]:
    """Encode a sequence as bigrams, so that one insertion changes few values."""
    return [f"{a}>{b}" for a, b in pairwise(name for name, _ in groupby(names))]


def strip_numbers(text: str) -> str:
    """Drop dates, versions and serial numbers, which differ between files of one program."""
    return re.sub(r"\d[\d./:-]*", "#", text)


def parse_program_name(text: str) -> str:
    """Return the program that a tag or message names first: `Lavf` of `Lavf58.76.100`."""
    match = re.match(r"x26[45]|[A-Za-z]{3,16}", text.removeprefix("https://"))
    return match[0] if match else ""
