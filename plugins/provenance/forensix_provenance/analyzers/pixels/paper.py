"""Ind-Net, Pred-Net, MultiFrame-Net and their baseline, with their filters inside.

The paper's figure is missing, so the channel widths and the Gaussian's size are ours. The widths
end in the 4,096 and 256 features that its text gives. The baseline, by Nam et al. (2019), is
reconstructed by undoing the changes that the paper says it made to it.
"""

from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor, nn

from forensix_provenance.kernels.reference import apply_high_pass
from forensix_provenance.methods import P_FRAME_COUNT

type Blocks = tuple[tuple[int, tuple[int, ...]], ...]
"""Each block's width, and the kernel size of each of its convolutions."""

IND_FEATURES, PRED_FEATURES = 4096, 256
_BASELINE_IND_FEATURES, _BASELINE_PRED_FEATURES = 16_384, 128
_IND_BLOCKS = (
    (16, (5, 3)),
    (32, (3, 3)),
    (64, (3, 3)),
    (128, (3, 3, 3)),
    (256, (3, 3, 3)),
    (256, (3, 3, 3)),
)
_PRED_BLOCKS = ((16, (5, 5)), (32, (5, 5)), (64, (3, 3)), (128, (3, 3)), (256, (3, 3)))
_BASELINE_IND_BLOCKS = (*_IND_BLOCKS[:2], (64, (3, 3, 3)), *_IND_BLOCKS[3:5])
_BASELINE_PRED_BLOCKS = tuple((width // 2, kernels[:1]) for width, kernels in _PRED_BLOCKS)
_DENSE_WIDTH = 512
_S5A = (
    (-1, 2, -2, 2, -1),
    (2, -6, 8, -6, 2),
    (-2, 8, -12, 8, -2),
    (2, -6, 8, -6, 2),
    (-1, 2, -2, 2, -1),
)


class HighPass(nn.Module):
    taps: Tensor

    def __init__(self, taps: Tensor) -> None:
        super().__init__()
        self.kernel: Callable[[Tensor, Tensor], Tensor] = apply_high_pass
        self.register_buffer("taps", taps, persistent=False)

    def forward(self, luma: Tensor) -> Tensor:
        return self.kernel(luma, self.taps)


def set_kernel(network: nn.Module, kernel: Callable[[Tensor, Tensor], Tensor]) -> nn.Module:
    """Make the filters of `network` use the implementation `kernel`, and return it."""
    for module in network.modules():
        if isinstance(module, HighPass):
            module.kernel = kernel
    return network


class TwoStreams(nn.Module):
    """Concatenates the features of the I-frame stream and the P-frame stream."""

    def __init__(self, ind: nn.Module, pred: nn.Module) -> None:
        super().__init__()
        self.ind, self.pred = ind, pred

    def forward(self, luma: Tensor) -> Tensor:
        return torch.cat([self.ind(luma[:, :1]), self.pred(luma[:, 1:])], dim=1)


def build_s5a_filter() -> HighPass:
    """Return Fridrich and Kodovsky's square 5x5 operator."""
    return HighPass(torch.tensor(_S5A) / 12)


def build_gaussian_filter() -> HighPass:
    """Return the filter that subtracts a Gaussian blur with a sigma of one pixel."""
    gaussian = torch.exp(-torch.arange(-2, 3).square() / 2)
    taps = -torch.outer(gaussian, gaussian) / gaussian.sum() ** 2
    taps[2, 2] += 1
    return HighPass(taps)


def build_ind_stream(blocks: Blocks = _IND_BLOCKS) -> nn.Module:
    return nn.Sequential(
        build_s5a_filter(), *_build_blocks(1, blocks, nn.MaxPool2d(2)), nn.Flatten()
    )


def build_pred_stream(blocks: Blocks = _PRED_BLOCKS) -> nn.Module:
    *layers, _ = _build_blocks(P_FRAME_COUNT, blocks, nn.AvgPool2d(2))
    return nn.Sequential(build_gaussian_filter(), *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def build_dense_head(features: int, classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(features, _DENSE_WIDTH),
        nn.ReLU(),
        nn.Linear(_DENSE_WIDTH, _DENSE_WIDTH),
        nn.ReLU(),
        nn.Linear(_DENSE_WIDTH, classes),
    )


def build_classifier(stream: nn.Module, head: nn.Module) -> nn.Module:
    """Return a network from patches (patches, frames, rows, columns) to logits."""
    return nn.Sequential(OrderedDict(stream=stream, head=head))


def build_ind_net(classes: int) -> nn.Module:
    return build_classifier(build_ind_stream(), build_dense_head(IND_FEATURES, classes))


def build_pred_net(classes: int) -> nn.Module:
    return build_classifier(build_pred_stream(), nn.Linear(PRED_FEATURES, classes))


def build_baseline_ind_net(classes: int) -> nn.Module:
    head = build_dense_head(_BASELINE_IND_FEATURES, classes)
    return build_classifier(build_ind_stream(_BASELINE_IND_BLOCKS), head)


def build_baseline_pred_net(classes: int) -> nn.Module:
    head = nn.Linear(_BASELINE_PRED_FEATURES, classes)
    return build_classifier(build_pred_stream(_BASELINE_PRED_BLOCKS), head)


def _build_blocks(channels: int, blocks: Blocks, pool: nn.Module) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for width, kernels in blocks:
        for size in kernels:
            convolution = nn.Conv2d(channels, width, size, padding=size // 2, bias=False)
            layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
            channels = width
        layers.append(pool)
    return layers
