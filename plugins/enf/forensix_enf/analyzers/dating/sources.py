"""Opens the references that a user names: logs, archives of logs, or recordings of the mains."""

import gzip
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import numpy as np

from forensix.engine.fingerprints import read_file_state
from forensix.errors import ForensixError, UsageError, format_error
from forensix.media.file import MEDIA_SUFFIXES
from forensix.utils.files import get_cached_sha256
from forensix_enf.analyzers.dating.cache import load_references, save_references
from forensix_enf.analyzers.dating.clock import EPOCH, Clock
from forensix_enf.analyzers.dating.files import MAX_LOG_BYTES, list_reference_files
from forensix_enf.analyzers.dating.reference import Reference
from forensix_enf.features.track import read_track
from forensix_enf.settings import START_OPTION, TIMEZONE_OPTION, ClockOptions

MAX_REFERENCE_ERROR_HZ = 0.005  # a reference counts as exact, so noisier seconds are left out
_CHUNK_BYTES = 1 << 20


def read_references(names: Iterable[str | Path], options: ClockOptions) -> list[Reference]:
    """Read the files and directories `names`. The result is cached until a file changes."""
    files = list_reference_files(names)
    try:
        return _read_files(tuple((file, read_file_state(file)) for file in files), options)
    except OSError as error:
        raise ForensixError(format_error(error)) from error


@lru_cache(maxsize=1)
def _read_files(files: tuple[tuple[Path, object], ...], options: ClockOptions) -> list[Reference]:
    by_sha256 = dict(_read_file(path, options) for path, _ in files)
    references = [replace(r, sha256=key) for key, contents in by_sha256.items() for r in contents]
    if not options.start:
        return references
    undated = [reference for reference in references if not reference.clock]
    if len(undated) != 1:
        raise UsageError(
            f"{START_OPTION} is for one reference without dates, but there are {len(undated)}"
        )
    clock = _build_start_clock(options.start, options.zone, undated[0].timeline)
    return [replace(reference, clock=reference.clock or clock) for reference in references]


def _read_file(path: Path, options: ClockOptions) -> tuple[str, list[Reference]]:
    """Return the file's SHA-256 and its references."""
    if path.suffix.lower() in MEDIA_SUFFIXES:
        recording = _read_recording(path)
        return get_cached_sha256(path), [recording]
    _check_log_size(path, path.stat().st_size)
    sha256 = get_cached_sha256(path)
    if not (references := load_references(path, sha256, options)):
        references = _parse_file(path, options)
        if get_cached_sha256(path) == sha256:  # a logger may have written to it meanwhile
            save_references(path, sha256, options, references)
    return sha256, references


def _parse_file(path: Path, options: ClockOptions) -> list[Reference]:
    if path.suffix.lower() not in (".zip", ".gz"):
        return [_read_log(path, path, options)]
    try:
        logs = [_read_member(name, stream, options) for name, stream in _open_members(path)]
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ForensixError(f"{path}: it cannot be decompressed: {error}") from error
    if not logs:
        raise ForensixError(f"{path}: the archive holds no files")
    return logs


def _open_members(path: Path) -> Iterator[tuple[Path, IO[bytes] | BufferedIOBase]]:
    """Yield the display name and the content of each visible file in an archive."""
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as stream:
            yield path, stream
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not (member.is_dir() or Path(member.filename).name.startswith(".")):
                with archive.open(member) as content:
                    yield Path(f"{path}/{member.filename}"), content


def _read_member(
    name: Path, stream: IO[bytes] | BufferedIOBase, options: ClockOptions
) -> Reference:
    with tempfile.NamedTemporaryFile(delete_on_close=False) as file:
        while chunk := stream.read(_CHUNK_BYTES):
            file.write(chunk)
            _check_log_size(name, file.tell())
        file.close()
        return _read_log(Path(file.name), name, options)


def _check_log_size(name: Path, size: int) -> None:
    if size > MAX_LOG_BYTES:
        raise ForensixError(f"{name}: larger than the limit of {MAX_LOG_BYTES >> 30} GB; split it")


def _read_log(path: Path, name: Path, options: ClockOptions) -> Reference:
    """Read the log at `path`, which the result and any error call `name`."""
    from forensix_enf.analyzers.dating.logs.reader import read_log  # imports polars

    try:
        return replace(read_log(path, options), path=name)
    except ForensixError as error:
        raise type(error)(f"{name}: {error}") from error


def _read_recording(path: Path) -> Reference:
    track = read_track(path)
    if track.nominal is None:
        raise ForensixError(f"{path}: no mains hum was found, so it cannot be a reference")
    deviations = np.where(track.error <= MAX_REFERENCE_ERROR_HZ, track.hz - track.nominal, np.nan)
    return Reference(path, deviations.astype(np.float32), track.nominal)


def _build_start_clock(start: datetime, zone: tzinfo | None, timeline: Clock) -> Clock:
    """Return the clock of a reference whose first row or sample is at `start`."""
    zone = zone or start.tzinfo
    early, late = (start.replace(tzinfo=start.tzinfo or zone, fold=fold) for fold in (0, 1))
    if early.utcoffset() != late.utcoffset():
        raise UsageError(f"the clocks change at {start}; add the UTC offset to {START_OPTION}")
    origin = early.timestamp() if zone else (start - EPOCH).total_seconds()
    description = f"The reference has no dates, so it starts at {early}, from --start."
    if not zone:
        description += f" Name its zone with {TIMEZONE_OPTION}."
    readings = [origin + reading for reading in timeline.readings]
    return Clock(timeline.positions, readings, [], UTC if zone else None, zone, description)
