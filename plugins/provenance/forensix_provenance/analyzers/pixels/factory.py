"""Build the untrained network of a method."""

from collections.abc import Callable, Mapping

from torch import Tensor, nn

from forensix_provenance.analyzers.pixels import compact, paper
from forensix_provenance.methods import METHODS

STREAM_BUILDERS = {
    "ind": paper.build_ind_net,
    "pred": paper.build_pred_net,
    "baseline-ind": paper.build_baseline_ind_net,
    "baseline-pred": paper.build_baseline_pred_net,
}


def build_network(
    method: str, class_count: int, kernel: Callable[..., Tensor], weights: Mapping[str, Tensor]
) -> nn.Module:
    """Return the architecture of `method` that the state dict `weights` belongs to."""
    streams = METHODS[method].streams
    if not streams:
        means = [value for key, value in weights.items() if key.endswith("running_mean")]
        members = [compact.Perceptron(len(mean), class_count) for mean in means]
        return paper.build_classifier(compact.CodecFeatures(), compact.Ensemble(members))
    if len(streams) == 1:
        return paper.set_kernel(STREAM_BUILDERS[streams[0]](class_count), kernel)
    head = paper.build_dense_head(paper.IND_FEATURES + paper.PRED_FEATURES, class_count)
    stream = paper.TwoStreams(paper.build_ind_stream(), paper.build_pred_stream())
    return paper.set_kernel(paper.build_classifier(stream, head), kernel)
