"""Labelled signatures, stored as one JSON object a line, and nearest-neighbour search."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import msgspec

from forensix.errors import ForensixError
from forensix.signature.traits import Layer, Signature, compute_similarity


class Reference(msgspec.Struct, frozen=True):
    label: str
    group: str
    """Its source. References from one source are not independent evidence."""
    signature: Signature


@dataclass(frozen=True)
class Match:
    """The reference of one class that is closest to a file."""

    name: str
    similarity: float
    reference: Reference


class Library:
    def __init__(self, references: Iterable[Reference]) -> None:
        self.references = tuple(references)

    @classmethod
    def from_bytes(cls, data: bytes) -> Library:
        try:
            return cls(msgspec.json.Decoder(Reference).decode_lines(data))
        except msgspec.DecodeError as error:
            raise ForensixError(f"the signature library is damaged: {error}") from error

    def to_bytes(self) -> bytes:
        """Serialize the distinct references, sorted so that equal libraries give equal bytes."""
        lines = {msgspec.json.encode(r, order="deterministic") + b"\n" for r in self.references}
        return b"".join(sorted(lines))

    def rank_classes(
        self,
        signature: Signature,
        layer: Layer,
        name: Callable[[Reference], str] = lambda reference: reference.label,
    ) -> list[Match]:
        """Return each class's closest reference, best first. `name` gives a reference's class.

        References without traits in `layer` are skipped.
        """
        traits = signature.get_traits(layer)
        best: dict[str, Match] = {}
        for reference in self.references:
            if traits and (reference_traits := reference.signature.get_traits(layer)):
                match = Match(
                    name(reference), compute_similarity(traits, reference_traits), reference
                )
                if match.name not in best or match.similarity > best[match.name].similarity:
                    best[match.name] = match
        return sorted(best.values(), key=lambda match: -match.similarity)
