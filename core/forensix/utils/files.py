"""Reading users' text files, and writing so that a crash leaves the old file or the new one."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import platformdirs

from forensix.errors import ForensixError, UsageError
from forensix.utils import limits

TEMPORARY_PATTERN = ".????????.partial"
_MAX_NAME_BYTES = 100
_HASH_CHUNK_BYTES = 8 << 20  # a thread waits for the GIL after each chunk, so they are large


def get_cache_directory() -> Path:
    return Path(os.environ.get("FORENSIX_CACHE") or platformdirs.user_cache_dir("forensix"))


def read_text(path: Path, limit: int = limits.MAX_TEXT_BYTES) -> str:
    """Return a UTF-8 file's text. Raises `ForensixError` if it has over `limit` characters."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except OSError as error:
        raise ForensixError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ForensixError(f"{path}: not UTF-8 text; save it again as UTF-8") from error
    if len(text) > limit:
        raise ForensixError(f"{path}: larger than the limit of {limit >> 20} MB")
    return text


def compute_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(_HASH_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def get_cached_sha256(path: Path) -> str:
    """Return `compute_sha256(path)`, cached in this process while the file does not change."""
    status = path.stat()
    return _compute_cached_sha256(path.absolute(), status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=100_000)
def _compute_cached_sha256(path: Path, size: int, change_time_ns: int) -> str:
    return compute_sha256(path)


@contextmanager
def replace_atomically(path: Path, suffix: str = "", *, is_durable: bool = True) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block ends without an exception.

    Without `is_durable` the content is not flushed to the disk first, so a power cut may damage it.
    """
    temporary_path = path.with_name(f".{secrets.token_hex(4)}.partial{suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary_path
        if is_durable:
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        raise ForensixError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if temporary_path.exists():
            temporary_path.unlink()


def write_atomically(path: Path, content: bytes | str) -> None:
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(content.encode() if isinstance(content, str) else content)


def make_safe_name(name: str) -> str:
    """Return `name` shortened and without special characters, as part of a new file's name."""
    safe_name = re.sub(r"[^\w.-]+", "_", name).lstrip(".-")
    return safe_name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")


def check_output_directory(directory: Path) -> None:
    """Raise `UsageError` unless `directory` is writable or can be created."""
    existing = next(path for path in (directory, *directory.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise UsageError(f"cannot write to {directory}: {existing} is not a writable directory")


def walk_files(
    directory: Path, *, include_hidden: bool = False, visited: set[Path] | None = None
) -> Iterator[Path]:
    """Yield the files under `directory` in sorted order, following symbolic links.

    A link to an ancestor is not followed. With `visited`, a set of resolved directories that is
    updated, no directory is entered twice. An unreadable directory is yielded itself, so that
    the caller fails on it instead of overlooking it.
    """

    def walk_directory(path: Path, ancestors: set[Path]) -> Iterator[Path]:
        if (resolved := path.resolve()) in (ancestors if visited is None else visited):
            return
        if visited is not None:
            visited.add(resolved)
        try:
            entries = sorted(path.iterdir())
        except OSError:
            yield path
            return
        for entry in entries:
            if include_hidden or not entry.name.startswith("."):
                yield from (
                    walk_directory(entry, {*ancestors, resolved}) if entry.is_dir() else [entry]
                )

    return walk_directory(directory, set())


def list_visible_files(directory: Path) -> list[Path]:
    """Return the files under `directory` that are not hidden; none if it is not a directory."""
    return list(walk_files(directory)) if directory.is_dir() else []
