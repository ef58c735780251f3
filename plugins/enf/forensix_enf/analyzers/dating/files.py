"""The files that the user's references stand for. This module imports nothing heavy."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from forensix.errors import UsageError
from forensix.utils.files import get_cached_sha256, list_visible_files

MAX_LOG_BYTES = 4 << 30  # a year at one row a second has 1 GB


def list_reference_files(names: Iterable[str | Path]) -> list[Path]:
    """Return the files `names`, with each directory replaced by its files."""
    paths = [Path(name).expanduser() for name in names]
    files = [f for path in paths for f in (list_visible_files(path) if path.is_dir() else [path])]
    if not files:
        raise UsageError(f"{', '.join(map(str, paths))}: no reference files")
    return files


def prefetch_hashes(files: Iterable[Path]) -> None:
    """Fill the cache of `get_cached_sha256`. Errors are left to the reader of `files`."""
    for path in files:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_LOG_BYTES:
                get_cached_sha256(path)
