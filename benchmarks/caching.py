"""A cache on disk for the benchmarks' intermediate results."""

import pickle
from collections.abc import Callable
from pathlib import Path

from forensix.utils.files import replace_atomically


def load_cached[T](path: Path, compute: Callable[[], T]) -> T:
    """Return the value pickled at `path`, first storing `compute()` there if it is missing.

    `path` must lie in the benchmark's own scratch directory: unpickling can run code.
    """
    if not path.exists():
        value = compute()
        with replace_atomically(path) as temporary_path:
            temporary_path.write_bytes(pickle.dumps(value))
    return pickle.loads(path.read_bytes())
