"""The torch training loop: CPU or CUDA, mixed precision, early stopping, and resuming."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from forensix.context import Context
from forensix.errors import ForensixError
from forensix.gpu import DEVICE, enable_mixed_precision
from forensix.training.checkpoints import Checkpoint
from forensix.utils import progress
from forensix.utils.cpu import retain_freed_memory

type Loss = Callable[[Any, Tensor], Tensor]

_WARM_UP_FRACTION = 0.1
_INITIAL_RATE_FACTOR = 0.1
_PLATEAU_RATE_FACTOR = 0.1


class Data(Protocol):
    def __len__(self) -> int: ...

    def batch(
        self, rows: NDArray[np.intp], random: np.random.Generator | None
    ) -> tuple[NDArray[Any], ...]:
        """Return the inputs and targets of `rows`. `random` augments; None in validation."""


class Arrays:
    """Data that is already in memory: the inputs, then the targets."""

    def __init__(self, *arrays: NDArray[Any]) -> None:
        self._arrays = arrays

    def __len__(self) -> int:
        return len(self._arrays[0])

    def batch(
        self, rows: NDArray[np.intp], random: np.random.Generator | None
    ) -> tuple[NDArray[Any], ...]:
        return tuple(array[rows] for array in self._arrays)


@dataclass(frozen=True)
class Schedule:
    """Adam's hyperparameters. `context.epochs`, if given, overrides `epochs`."""

    learning_rate: float
    epochs: int
    batch_size: int
    weight_decay: float = 0.0
    plateau: int | None = None
    """Divide the rate by ten after this many epochs without a better validation loss."""
    patience: int | None = None
    """Stop early after this many epochs without a better validation loss."""
    anneal: bool = False
    """Warm the rate up linearly, then anneal it to zero along a cosine."""
    mixed_precision: bool = True
    min_epoch_steps: int = 1
    """An epoch repeats the data until it has this many steps, unless `context.epochs` is given."""

    def compute_rate(self, losses: list[float], fraction: float) -> float:
        """Return the learning rate after the validation `losses`, at `fraction` of all steps."""
        stale = [_count_stale_epochs(losses[: epoch + 1]) for epoch in range(len(losses))]
        drops = sum(n > 0 and n % self.plateau == 0 for n in stale) if self.plateau else 0
        warm_up = _INITIAL_RATE_FACTOR + (1 - _INITIAL_RATE_FACTOR) / _WARM_UP_FRACTION * fraction
        factor = min(warm_up, (1 + math.cos(math.pi * fraction)) / 2) if self.anneal else 1
        return self.learning_rate * factor * _PLATEAU_RATE_FACTOR**drops


def fit_network[NetworkT: nn.Module](
    build: Callable[[], NetworkT],
    training: Data,
    validation: Data | None,
    schedule: Schedule,
    context: Context[Any],
    name: str = "network",
    loss: Loss = nn.functional.cross_entropy,
) -> NetworkT:
    """Train the network that `build` returns. Return it on the CPU with its best weights.

    Without validation data the last epoch counts. An interrupted run resumes after its last whole
    epoch and ends as if it had not stopped. `name` must differ between a run's networks.
    """
    retain_freed_memory(2**31 - 1)
    torch.manual_seed(context.seed)
    network = build()
    trainer = _Trainer(network, schedule, loss, _select_device(context))
    checkpoint = Checkpoint(context.checkpoints and context.checkpoints / f"{name}.safetensors")
    losses, best = checkpoint.restore(network, trainer.optimizer)
    epochs = context.epochs or schedule.epochs
    min_rows = 1 if context.epochs else (schedule.min_epoch_steps - 1) * schedule.batch_size + 1
    pass_count = math.ceil(min_rows / len(training))
    if losses:
        progress.emit_warning(f"resuming {name} after epoch {len(losses)}")
    with progress.start_task(f"Training {name}", epochs) as advance:
        while len(losses) < epochs and _count_stale_epochs(losses) < (
            schedule.patience or math.inf
        ):
            random = np.random.default_rng([context.seed, len(losses)])
            torch.manual_seed(random.integers(2**32))
            order = np.concatenate([random.permutation(len(training)) for _ in range(pass_count)])
            for fraction, batch in _prefetch_batches(training, order, schedule.batch_size, random):
                epoch = len(losses) + fraction
                trainer.train_step(batch, schedule.compute_rate(losses, epoch / epochs))
                advance(epoch)
            # Without validation, each epoch counts as better than the last.
            losses.append(
                trainer.compute_validation_loss(validation) if validation else -len(losses)
            )
            if not _count_stale_epochs(losses):
                best = {k: v.to("cpu", copy=True) for k, v in network.state_dict().items()}
            checkpoint.save(network, trainer.optimizer, losses, best)
    network.cpu().load_state_dict(best)
    return network.eval()


def infer(network: nn.Module, data: Data, context: Context[Any], batch_size: int = 32) -> Tensor:
    """Return the network's output for every row of `data`, in full precision."""
    device = _select_device(context)
    network.to(device).eval()
    with torch.no_grad():
        outputs = [
            network(*_convert_to_tensors(data.batch(rows, None)[:-1], device)).cpu()
            for _, rows in _split_batches(np.arange(len(data)), batch_size)
        ]
    network.cpu()
    return torch.cat(outputs)


class _Trainer:
    def __init__(self, network: nn.Module, schedule: Schedule, loss: Loss, device: str) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        trainable = [weight for weight in network.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.Adam(trainable, weight_decay=schedule.weight_decay, fused=True)
        self._schedule, self._loss, self._device = schedule, loss, device

    def train_step(self, batch: tuple[NDArray[Any], ...], rate: float) -> None:
        self.network.train()
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.zero_grad()
        loss = self._compute_loss(batch)
        if not loss.isfinite():
            raise ForensixError(f"training diverged: the loss is {loss.item()}")
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimizer.step()

    def compute_validation_loss(self, data: Data) -> float:
        self.network.eval()
        batches = _split_batches(np.arange(len(data)), self._schedule.batch_size)
        with torch.no_grad():
            total = sum(
                float(self._compute_loss(data.batch(rows, None))) * len(rows) for _, rows in batches
            )
        return total / len(data)

    def _compute_loss(self, batch: tuple[NDArray[Any], ...]) -> Tensor:
        *inputs, targets = _convert_to_tensors(batch, self._device)
        with enable_mixed_precision(self._device, self._schedule.mixed_precision):
            return self._loss(self.network(*inputs), targets)


def _select_device(context: Context[Any]) -> str:
    return DEVICE if context.select_training_device().device == "cuda" else "cpu"


def _convert_to_tensors(arrays: tuple[NDArray[Any], ...], device: str) -> list[Tensor]:
    return [torch.as_tensor(array, device=device) for array in arrays]


def _split_batches(order: NDArray[np.intp], size: int) -> Iterator[tuple[float, NDArray[np.intp]]]:
    """Yield (fraction done, rows) in nearly equal batches: batch norm fails on a single row."""
    parts = np.array_split(order, math.ceil(len(order) / size))
    return ((index / len(parts), rows) for index, rows in enumerate(parts))


def _prefetch_batches(
    data: Data, order: NDArray[np.intp], size: int, random: np.random.Generator
) -> Iterator[tuple[float, tuple[NDArray[Any], ...]]]:
    """Yield one epoch's batches, loading each while the previous one is in use."""
    with ThreadPoolExecutor(1) as reader:
        reads = (
            (fraction, reader.submit(data.batch, rows, random))
            for fraction, rows in _split_batches(order, size)
        )
        for (fraction, batch), _ in pairwise(chain(reads, [(1.0, Future[Any]())])):
            yield fraction, batch.result()


def _count_stale_epochs(losses: list[float]) -> int:
    return len(losses) - 1 - int(np.argmin(losses)) if losses else 0
