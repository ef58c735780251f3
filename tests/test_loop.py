from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from forensix.context import Context
from forensix.errors import ForensixError
from forensix.runtime import Network
from forensix.training.export import export_onnx
from forensix.training.loop import Arrays, Schedule, fit_network, infer

X = np.random.default_rng(0).normal(size=(65, 2, 4, 4)).astype(np.float32)
Y = (X[:, 0].mean(axis=(1, 2)) > 0).astype(np.int64)
SCHEDULE = Schedule(learning_rate=0.02, epochs=12, batch_size=16, anneal=True)
CONTEXT = Context(settings=None)
pytestmark = pytest.mark.slow

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def build_network():
    layers = [nn.Conv2d(2, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout(0.1), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(32, 2))


class CountingArrays(Arrays):
    """Counts its batches, and raises KeyboardInterrupt at batch `stop_at`."""

    def __init__(self, *arrays, stop_at=None):
        super().__init__(*arrays)
        self.count, self.stop_at = 0, stop_at

    def batch(self, rows, random):
        self.count += 1
        if self.count == self.stop_at:
            raise KeyboardInterrupt
        return super().batch(rows, random)


def have_equal_weights(one, other):
    return all(
        map(torch.equal, one.state_dict().values(), other.state_dict().values(), strict=False)
    )


@pytest.mark.parametrize("device", DEVICES)
def test_network_fits_separable_data(device):
    context = replace(CONTEXT, device=device)
    network = fit_network(build_network, Arrays(X, Y), None, SCHEDULE, context)
    assert (infer(network, Arrays(X, Y), context).argmax(1).numpy() == Y).mean() > 0.9


def test_resumed_run_equals_uninterrupted_run(tmp_path):
    context = replace(CONTEXT, checkpoints=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        fit_network(
            build_network, CountingArrays(X, Y, stop_at=18), Arrays(X, Y), SCHEDULE, context
        )
    remaining = CountingArrays(X, Y)
    with pytest.warns(match="resuming network after epoch 3"):
        resumed = fit_network(build_network, remaining, Arrays(X, Y), SCHEDULE, context)
    assert remaining.count == 9 * 5
    assert have_equal_weights(
        resumed, fit_network(build_network, Arrays(X, Y), Arrays(X, Y), SCHEDULE, CONTEXT)
    )


def test_early_stopping_restores_best_epoch():
    schedule = Schedule(learning_rate=0.02, epochs=50, batch_size=65, patience=3)
    data, inverted = CountingArrays(X, Y), Arrays(X, 1 - Y)
    network = fit_network(build_network, data, inverted, schedule, CONTEXT)
    assert data.count < 10
    best = replace(CONTEXT, epochs=data.count - 3)
    assert have_equal_weights(
        network, fit_network(build_network, Arrays(X, Y), None, schedule, best)
    )


@pytest.mark.parametrize(("epochs", "step_count"), [(None, 12), (1, 1)])
def test_an_epoch_repeats_a_small_dataset_unless_the_user_sets_the_epochs(epochs, step_count):
    schedule, data = Schedule(0.02, 1, len(X), min_epoch_steps=12), CountingArrays(X, Y)
    fit_network(build_network, data, None, schedule, replace(CONTEXT, epochs=epochs))
    assert data.count == step_count


def test_the_rate_falls_tenfold_on_each_plateau():
    schedule = Schedule(learning_rate=1, epochs=9, batch_size=1, plateau=2)
    losses = [3, 4, 4, 2, 4, 4]
    rates = [schedule.compute_rate(losses[:epoch], 0) for epoch in range(7)]
    assert rates == pytest.approx([1, 1, 1, 0.1, 0.1, 0.1, 0.01])


def test_divergence_is_an_error():
    with pytest.raises(ForensixError, match="diverged"):
        fit_network(build_network, Arrays(X * np.nan, Y), None, SCHEDULE, CONTEXT)


def test_the_export_takes_any_batch_and_names_no_path():
    network = build_network()
    onnx = export_onnx(network, X[:2])
    assert Network(onnx)(X) == pytest.approx(network(torch.tensor(X)).detach().numpy(), abs=1e-5)
    assert b".py" not in onnx


def test_an_export_that_differs_is_refused():
    class ExportSensitiveModule(nn.Module):
        def forward(self, x):
            return x + (1 if torch.onnx.is_in_onnx_export() else 2)

    with pytest.raises(ForensixError, match="differs from torch"):
        export_onnx(ExportSensitiveModule(), X[:2])
