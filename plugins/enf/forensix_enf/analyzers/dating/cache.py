"""Parsed logs in the user's cache directory, so that a repeated search skips the parsing.

An entry is named after the log's SHA-256, the clock options and this plugin's source code.
"""

import hashlib
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from msgspec.msgpack import Decoder, Ext, encode

from forensix.engine.fingerprints import compute_source_sha256
from forensix.errors import ForensixError
from forensix.utils.arrays import Array
from forensix.utils.files import get_cache_directory, replace_atomically
from forensix_enf.analyzers.dating.reference import Reference
from forensix_enf.settings import ClockOptions

MAX_CACHE_BYTES = 1 << 30  # a year at one value a second takes 126 MB
_CHECKSUM_BYTES = 4


def load_references(log: Path, sha256: str, options: ClockOptions) -> list[Reference] | None:
    """Return the cached content of the file `log`; None if its entry is absent or damaged."""
    path = _get_entry_path(sha256, options)
    with suppress(OSError, LookupError, ValueError):
        content = np.memmap(path, np.uint8, "r").data
        if content[:_CHECKSUM_BYTES] == _compute_checksum(payload := content[_CHECKSUM_BYTES:]):
            os.utime(path)  # eviction goes by the last use
            decoder = Decoder(list[Reference], dec_hook=_decode_value, ext_hook=_decode_array)
            return [replace(item, path=log / item.path) for item in decoder.decode(payload)]
    return None


def save_references(
    log: Path, sha256: str, options: ClockOptions, references: Sequence[Reference]
) -> None:
    """Store the content of the file `log`, unless the cache cannot be written."""
    path = _get_entry_path(sha256, options)
    # An entry serves every copy of the log, so it names only the members of an archive.
    stored = [replace(item, path=_get_member_name(item.path, log)) for item in references]
    payload = encode(stored, enc_hook=_encode_value)
    if len(payload) > MAX_CACHE_BYTES:
        return
    with suppress(OSError, ForensixError):
        with replace_atomically(path, is_durable=False) as new_path, new_path.open("wb") as file:
            file.writelines([_compute_checksum(payload), payload])
        _evict_entries(path.parent)


def _get_entry_path(sha256: str, options: ClockOptions) -> Path:
    key = (sha256, replace(options, start=None), compute_source_sha256("forensix_enf"))
    return get_cache_directory() / "enf-logs" / hashlib.sha256(repr(key).encode()).hexdigest()


def _get_member_name(path: Path, log: Path) -> Path:
    return Path(*path.parts[len(log.parts) :])


def _compute_checksum(payload: bytes | memoryview) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_BYTES)


def _evict_entries(directory: Path) -> None:
    """Delete the least recently used entries that exceed `MAX_CACHE_BYTES`."""
    statuses = {path: path.stat() for path in directory.iterdir()}
    total_bytes = 0
    for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime_ns):
        if (total_bytes := total_bytes + statuses[path].st_size) > MAX_CACHE_BYTES:
            path.unlink(missing_ok=True)


def _encode_value(value: Any) -> Any:
    match value:
        case np.ndarray():
            return Ext(0, np.ascontiguousarray(value, "<f4").data)
        case ZoneInfo():
            return value.key
        case timezone():
            return value.utcoffset(None).total_seconds()
    return str(value)


def _decode_value(expected_type: type, value: Any) -> Any:
    if expected_type is tzinfo:
        return ZoneInfo(value) if isinstance(value, str) else timezone(timedelta(seconds=value))
    return Path(value) if expected_type is Path else value


def _decode_array(code: int, data: memoryview) -> Array:
    return np.frombuffer(data, "<f4")
