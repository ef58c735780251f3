"""How a file's signature compares with each family in the library."""

from dataclasses import dataclass

from forensix.signature import Match, Signature
from forensix_camera_model.analyzers.structure.catalogue import Catalogue, is_software

# With sources held out, a camera's files score 0.89 or more against their own family, and other
# muxers' files 0.71 or less against any camera.
MIN_MUXER_SIMILARITY = 0.8
MIN_ENCODER_SIMILARITY = 0.9  # encoders of different makers reach 0.85
MIN_SIMILARITY_MARGIN = 0.05  # about two aspects; a smaller lead decides nothing


@dataclass(frozen=True)
class Comparison:
    cameras: list[Match]
    """By container, best first."""
    software: Match | None
    streams: dict[str, float]
    """Each family's similarity in the stream layer, where both sides have one."""

    def get_stream_similarity(self, name: str) -> float:
        return self.streams.get(name, 0.0)

    @property
    def software_match(self) -> Match | None:
        """The program whose container this is, if it fits clearly better than any camera's."""
        best = self.software
        if not best or best.similarity < MIN_MUXER_SIMILARITY:
            return None
        camera = self.cameras[0].similarity if self.cameras else 0
        return (
            best
            if camera < MIN_MUXER_SIMILARITY or camera < best.similarity - MIN_SIMILARITY_MARGIN
            else None
        )

    @property
    def camera(self) -> Match | None:
        """The one camera family whose muxer this is. The stream layer breaks a tie."""
        matching = [match for match in self.cameras if match.similarity >= MIN_MUXER_SIMILARITY]
        if self.software_match or not matching:
            return None
        tied = [
            match
            for match in matching
            if match.similarity > matching[0].similarity - MIN_SIMILARITY_MARGIN
        ]
        best, *others = sorted(tied, key=lambda match: -self.get_stream_similarity(match.name))
        has_margin = all(
            self.get_stream_similarity(r.name)
            <= self.get_stream_similarity(best.name) - MIN_SIMILARITY_MARGIN
            for r in others
        )
        return best if has_margin else None

    @property
    def first_candidate(self) -> Match | None:
        """The closest camera family, whatever its similarity."""
        return self.camera or next(iter(self.cameras), None)

    @property
    def encoder(self) -> str | None:
        """The camera family whose encoder made the stream, if one fits clearly best."""
        ranked = sorted(self.streams, key=self.get_stream_similarity, reverse=True)
        if (
            not ranked
            or is_software(ranked[0])
            or self.get_stream_similarity(ranked[0]) < MIN_ENCODER_SIMILARITY
        ):
            return None
        best, *others = ranked
        cameras = (name for name in others if not is_software(name))  # apps use a phone's encoder
        return (
            best
            if all(
                self.get_stream_similarity(n)
                <= self.get_stream_similarity(best) - MIN_SIMILARITY_MARGIN
                for n in cameras
            )
            else None
        )


def compare_signature(signature: Signature, catalogue: Catalogue) -> Comparison:
    containers = catalogue.rank_classes(signature, "container")
    return Comparison(
        cameras=[match for match in containers if not is_software(match.name)],
        software=next((match for match in containers if is_software(match.name)), None),
        streams={
            match.name: match.similarity for match in catalogue.rank_classes(signature, "stream")
        },
    )
