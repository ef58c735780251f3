"""The plugin's settings."""

from typing import Annotated, Literal

from msgspec import Meta

from forensix.settings import InputPath, Settings


class ProvenanceSettings(Settings, frozen=True):
    extend: Annotated[
        bool, Meta(description="Training: add the files to the shipped library, not an empty one.")
    ] = True
    double_compression: Annotated[
        bool, Meta(description="Look for the trace of an earlier encoding.")
    ] = True
    trust_list: Annotated[
        tuple[InputPath, ...],
        Meta(description="C2PA: certificate files of the trusted authorities."),
    ] = ()
    patches: Annotated[
        int, Meta(ge=1, le=10_000, description="Networks: patches to take from a file.")
    ] = 64
    crop_pixels: Annotated[
        Literal[64, 128, 256],
        Meta(description="Training: the side of the crops that the convolutions learn from."),
    ] = 256
    start_from: Annotated[
        InputPath | None,
        Meta(description="Training: a model whose frozen convolutions are reused."),
    ] = None
