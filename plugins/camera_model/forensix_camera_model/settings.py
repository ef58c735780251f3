"""The plugin's settings."""

from typing import Annotated, Literal

from msgspec import Meta

from forensix.settings import InputPath, Settings


class CameraSettings(Settings, frozen=True):
    extend: Annotated[
        bool, Meta(description="Training: add the files' structure to the shipped library.")
    ] = False
    copies: Annotated[
        tuple[Literal["whatsapp", "youtube"], ...],
        Meta(description="Training: also learn from simulated copies from these platforms."),
    ] = ("whatsapp", "youtube")
    sensor_metadata: Annotated[
        bool, Meta(description="Also compare an iPhone's per-frame metadata with the references'.")
    ] = True
    regularization: Annotated[
        float,
        Meta(gt=0, le=100, description="Gaussian methods: scales the covariance's regularisation."),
    ] = 1.0
    learning_rate: Annotated[
        float, Meta(gt=0, le=1, description="Networks: Adam's initial learning rate.")
    ] = 1e-3
    batch_size: Annotated[
        int, Meta(ge=2, le=4096, description="Networks: patches per training step.")
    ] = 32
    frames: Annotated[int, Meta(ge=1, le=1000, description="Networks: frames per video.")] = 50
    patches_per_frame: Annotated[
        int, Meta(ge=1, le=100, description="Networks: patches per frame.")
    ] = 10
    stop_early: Annotated[
        bool, Meta(description="Networks: use a fifth of the frames, and stop on a stable verdict.")
    ] = True
    imagenet_weights: Annotated[
        InputPath | None,
        Meta(description="Training: a file to use instead of the download, or `random`."),
    ] = None
    vggish_weights: Annotated[
        InputPath | None,
        Meta(description="Training: a file with the AudioSet weights, or `random`."),
    ] = None
