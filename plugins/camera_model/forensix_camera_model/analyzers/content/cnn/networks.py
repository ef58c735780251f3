"""EfficientNet-B0 and VGGish as the paper uses them."""

from collections.abc import Mapping
from itertools import pairwise

import timm
import torch
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from forensix_camera_model.analyzers.content.cnn.inference import FUSION
from forensix_camera_model.features.sampling import VIDEO
from forensix_camera_model.methods import MEL_MIN_HZ, CnnOptions, MelOptions

type Weights = Mapping[str, Tensor]

# The paper's figure with these widths is missing, so they are our choice.
FUSED_FEATURES = 256
_EFFICIENTNET_FEATURES, _VGGISH_FEATURES = 1280, 128
_FUSION_WIDTHS = (256, 128)


class Branch(nn.Module):
    """Normalises one modality's patches, and returns the logits and the embedding."""

    def __init__(self, front: nn.Module, body: nn.Module, features: int, outputs: int) -> None:
        super().__init__()
        self.front, self.body, self.head = front, body, nn.Linear(features, outputs)

    def forward(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        with torch.autocast(patches.device.type, enabled=False):
            prepared = self.front(patches)
            centred = prepared - prepared.mean(dim=(1, 2, 3), keepdim=True)
            deviation = centred.square().mean(dim=(1, 2, 3), keepdim=True).sqrt()
        embedding = self.body(centred / (deviation + 1e-6))
        return self.head(embedding), embedding


class ToFloat(nn.Module):
    def forward(self, pixels: Tensor) -> Tensor:
        return pixels.float().contiguous(memory_format=torch.channels_last)


class LogMel(nn.Module):
    """Maps waveforms (batch, samples) to log-mel patches (batch, 1, 96, bands).

    Log-mel input (batch, 96, bands) passes through, so an ONNX export needs no STFT.
    """

    def __init__(self, mel: MelOptions) -> None:
        super().__init__()
        self.floor = mel.floor
        self.spectrogram = MelSpectrogram(
            mel.sample_rate,
            n_fft=mel.fft_length,
            win_length=mel.window_length,
            hop_length=mel.hop_length,
            f_min=MEL_MIN_HZ,
            f_max=mel.max_hz,
            n_mels=mel.band_count,
            power=1,
            center=False,
        )

    def forward(self, audio: Tensor) -> Tensor:
        if audio.ndim == 2:
            audio = torch.log(self.spectrogram(audio) + self.floor).transpose(1, 2)
        return audio[:, None]


class VGGish(nn.Module):
    """Its parameters have the names that the PyTorch port of the AudioSet weights uses."""

    def __init__(self) -> None:
        super().__init__()
        self.features, channels = nn.Sequential(), 1
        for block in ([64], [128], [256, 256], [512, 512]):
            for width in block:
                self.features.append(nn.Conv2d(channels, width, 3, padding=1)).append(nn.ReLU())
                channels = width
            self.features.append(nn.MaxPool2d(2))
        self.embeddings = nn.Sequential(
            *_build_dense_layers(6 * 4 * channels, 4096, 4096, _VGGISH_FEATURES), nn.ReLU()
        )

    def forward(self, patches: Tensor) -> Tensor:
        embedding: Tensor = self.embeddings(self.features(patches).permute(0, 2, 3, 1).flatten(1))
        return embedding


class Fusion(nn.Module):
    """Three fully connected layers over both branches' outputs."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_build_dense_layers(2 * FUSED_FEATURES, *_FUSION_WIDTHS, classes)
        )

    def forward(self, video: Tensor, audio: Tensor) -> Tensor:
        logits: Tensor = self.layers(torch.cat([video, audio], dim=1))
        return logits


class EarlyFusion(nn.Module):
    def __init__(self, video: Branch, audio: Branch, classes: int) -> None:
        super().__init__()
        self.video, self.audio, self.fusion = video, audio, Fusion(classes)

    def forward(self, pixels: Tensor, waveforms: Tensor) -> tuple[Tensor]:
        return (self.fusion(self.video(pixels)[0], self.audio(waveforms)[0]),)


def rebuild_network(name: str, options: CnnOptions, weights: Weights) -> nn.Module:
    """Build the untrained network that a bundle's weights belong to."""
    if name == FUSION:
        return Fusion(len(weights[f"layers.{2 * len(_FUSION_WIDTHS)}.bias"]))
    return build_branch(name, options, len(weights["head.bias"]), None)


def build_branch(
    modality: str, options: CnnOptions, outputs: int, weights: Weights | None
) -> Branch:
    if modality == VIDEO:
        return build_video_branch(outputs, weights)
    assert options.mel
    return (build_vggish_branch if options.uses_vggish else build_efficientnet_audio_branch)(
        outputs, options.mel, weights
    )


def build_video_branch(outputs: int, imagenet: Weights | None) -> Branch:
    return Branch(ToFloat(), _build_efficientnet(imagenet), _EFFICIENTNET_FEATURES, outputs)


def build_efficientnet_audio_branch(
    outputs: int, mel: MelOptions, imagenet: Weights | None
) -> Branch:
    body = nn.Sequential(nn.Conv2d(1, 3, 3, padding=1), _build_efficientnet(imagenet))
    return Branch(LogMel(mel), body, _EFFICIENTNET_FEATURES, outputs)


def build_vggish_branch(outputs: int, mel: MelOptions, audioset: Weights | None) -> Branch:
    body = VGGish()
    if audioset:
        body.load_state_dict(audioset)
    return Branch(LogMel(mel), body, _VGGISH_FEATURES, outputs)


def _build_efficientnet(imagenet: Weights | None) -> nn.Module:
    body = timm.create_model("efficientnet_b0", num_classes=0)
    if imagenet:
        body.load_state_dict({k: v for k, v in imagenet.items() if not k.startswith("classifier.")})
    return body


def _build_dense_layers(*widths: int) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    return layers[:-1]
