"""A signature library grouped into families that share a muxer."""

from collections import defaultdict
from collections.abc import Iterable

from forensix.signature import Layer, Library, Match, Reference, Signature
from forensix.signature.capture import uses_android_muxer
from forensix_camera_model.analyzers.structure.makers import ANDROID

SOFTWARE_PREFIX = "software"
"""A label that starts with this marks files that are not camera originals."""
MIN_SOURCE_COUNT = 2
"""One source cannot show that a trait is the maker's, and not one device's or a shared one."""

_TRACE_ASPECTS = ("top level", "user data", "keys", "uuids")
# Defined by ISO, 3GPP or Android for all to use, so they are specific to no maker.
_COMMON_BOXES = frozenset(
    {"ftyp", "moov", "mdat", "free", "skip", "wide", "uuid", "meta", "moof", "mfra"}
    | {"auth", "titl", "dscp", "cprt", "perf", "gnre", "yrrc", "albm"}
)
_COMMON_PREFIXES = ("©", "com.android.")


def is_software(label: str) -> bool:
    return label.lower().startswith(SOFTWARE_PREFIX)


def get_family(reference: Reference) -> str:
    """Return the reference's label, or `Android` for every camera that uses Android's muxer."""
    shared = uses_android_muxer(reference.signature) and not is_software(reference.label)
    return ANDROID if shared else reference.label


class Catalogue:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.traces = _find_unique_traces(r for r in library.references if get_family(r) == ANDROID)
        """The Android makers that have unique boxes or keys, each with those traces."""

    def rank_classes(self, signature: Signature, layer: Layer) -> list[Match]:
        """Return each family's closest reference, best first."""
        return self.library.rank_classes(signature, layer, get_family)

    def list_members(self, name: str) -> list[Reference]:
        return [reference for reference in self.library.references if get_family(reference) == name]

    def is_attested(self, name: str) -> bool:
        return len({reference.group for reference in self.list_members(name)}) >= MIN_SOURCE_COUNT

    def identify_android_maker(self, signature: Signature) -> tuple[str, list[str]]:
        """Return the one maker whose traces the file carries, and those; otherwise `Android`."""
        present = _list_marks(signature)
        found = [
            (maker, sorted(traces & present))
            for maker, traces in self.traces.items()
            if traces & present
        ]
        return found[0] if len(found) == 1 else (ANDROID, [])


def _list_marks(signature: Signature) -> set[str]:
    values = (value for aspect in _TRACE_ASPECTS for value in signature.container.get(aspect, ()))
    return {v for v in values if v not in _COMMON_BOXES and not v.startswith(_COMMON_PREFIXES)}


def _find_unique_traces(references: Iterable[Reference]) -> dict[str, set[str]]:
    """Map each maker to the marks that several of its sources have and no other maker has."""
    sources: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for reference in references:
        if reference.label != ANDROID:
            for mark in _list_marks(reference.signature):
                sources[mark][reference.label].add(reference.group)
    traces: dict[str, set[str]] = defaultdict(set)
    for mark, by_maker in sources.items():
        (maker, groups), *others = by_maker.items()
        if not others and len(groups) >= MIN_SOURCE_COUNT:
            traces[maker].add(mark)
    return dict(traces)
