"""The report directory: a JSON file and a page for each item of evidence, and their index.

No result is ever deleted: a report that is replaced moves to the `history` subdirectory.
"""

import hashlib
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock
from msgspec.structs import replace

from forensix.batch.catalog import REPORT_STEM_PATTERN, Catalog, read_stored_report
from forensix.batch.index import INDEX_FILES, FileState, write_index
from forensix.batch.merging import merge_reports, remove_retained_results
from forensix.batch.paths import (
    get_base_directory,
    rebase_path,
    rebase_report,
    resolve_location,
    set_evidence_path,
)
from forensix.engine.redaction import has_withheld_prompts, withhold_location, withhold_prompts
from forensix.errors import UsageError
from forensix.rendering.html.preparation import prepare_rendering, start_preparation
from forensix.results import Report
from forensix.utils.files import (
    TEMPORARY_PATTERN,
    check_output_directory,
    get_cached_sha256,
    replace_atomically,
    write_atomically,
)

HISTORY_DIRECTORY = "history"
_LOCK_FILE = ".lock"


class ReportStore:
    """Reads and writes the reports in `directory`. Threads and concurrent runs may share it."""

    def __init__(self, directory: Path, input_paths: Iterable[str]) -> None:
        _check_directory(directory, input_paths)
        self._directory = directory.resolve()
        self._thread_lock = threading.Lock()
        self._catalog = Catalog(self._directory)
        start_preparation()

    def is_own_file(self, path: str) -> bool:
        """Return whether `path` is a report, index or temporary file of this directory."""
        location = resolve_location(path)
        if location.parent not in (self._directory, self._directory / HISTORY_DIRECTORY):
            return False
        reports = (f"{REPORT_STEM_PATTERN}.json", f"{REPORT_STEM_PATTERN}.html")
        patterns = (*reports, *INDEX_FILES, _LOCK_FILE, TEMPORARY_PATTERN)
        return any(fnmatch(location.name, pattern) for pattern in patterns)

    def find_current_report(self, path: str, setup_sha256: str) -> Report | None:
        """Return the stored report on the file `path` if a new analysis would only repeat it."""
        location, sha256 = resolve_location(path), None
        with suppress(OSError):
            if location.is_file() and location.stat().st_size in self._catalog.file_sizes:
                sha256 = get_cached_sha256(location)
        if sha256 is None:
            return None
        with self._lock_directory():
            stored = read_stored_report(self._catalog.assign_path(location, sha256))
            if stored is None or stored.report.failed or stored.report.file.sha256 != sha256:
                return None
            if stored.report.setup_sha256 != setup_sha256:
                return None
            if stored.evidence != location or not stored.path.with_suffix(".html").exists():
                if stored.evidence.name != location.name:
                    self._archive_report(stored.path)
                self._write_report(stored.path, self._set_location(stored.report, location))
        return self._convert_for_output(remove_retained_results(stored.report), path)

    def save_report(self, report: Report) -> Report:
        """Merge `report` into the stored one. Returns it as `find_current_report` would."""
        path, sha256 = report.file.path, report.file.sha256
        location = resolve_location(path)
        report = self._set_location(rebase_report(report, Path.cwd(), self._directory), location)
        if sha256 is not None:
            with self._lock_directory():
                self._update_report(self._catalog.assign_path(location, sha256), report)
        return self._convert_for_output(report, path)

    def write_index(self, states: Mapping[str, FileState]) -> None:
        """Write the index of all reports, given this run's files that did not succeed."""
        with self._lock_directory():
            # Writers hold the lock, so any temporary file is from a run that was killed.
            for temporary_file in self._directory.glob(TEMPORARY_PATTERN):
                temporary_file.unlink()
            write_index(self._directory, states)

    @contextmanager
    def _lock_directory(self) -> Iterator[None]:
        prepare_rendering()
        with self._thread_lock, FileLock(self._directory / _LOCK_FILE):
            yield

    def _update_report(self, json_path: Path, report: Report) -> None:
        stored = read_stored_report(json_path)
        if stored and stored.report.file.sha256 == report.file.sha256:
            base = get_base_directory(stored.report, self._directory)
            previous = replace(
                rebase_report(stored.report, base, self._directory), file=report.file
            )
            if has_withheld_prompts(report):
                previous = withhold_prompts(previous)
            if report.location_withheld and not previous.location_withheld:
                previous = withhold_location(previous)
            report = replace(merge_reports(previous, report), written=stored.report.written)
            is_unchanged = report.to_json(sections=True) == stored.report.to_json(sections=True)
            if is_unchanged and json_path.with_suffix(".html").exists():
                return
        self._archive_report(json_path)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._write_report(json_path, replace(report, written=now))

    def _archive_report(self, json_path: Path) -> None:
        """Copy a report and its page to `history`, named after the hash of the JSON."""
        if not json_path.exists():
            return
        stem = f"{json_path.stem}-{hashlib.sha256(json_path.read_bytes()).hexdigest()[:12]}"
        for source in filter(Path.exists, (json_path, json_path.with_suffix(".html"))):
            target = self._directory / HISTORY_DIRECTORY / f"{stem}{source.suffix}"
            write_atomically(target, source.read_bytes())

    def _write_report(self, json_path: Path, report: Report) -> None:
        """A crash can leave a JSON file without its page, but never with an outdated page."""
        page = json_path.with_suffix(".html")
        text = report.to_json(sections=True)
        with replace_atomically(page) as new_page:
            new_page.write_text(Report.from_json(text).to_html(), "utf-8")
            with replace_atomically(json_path) as new_json:
                new_json.write_text(f"{text}\n", "utf-8")
                page.unlink(missing_ok=True)

    def _set_location(self, report: Report, location: Path) -> Report:
        return set_evidence_path(report, rebase_path(location, Path.cwd(), self._directory))

    def _convert_for_output(self, report: Report, path: str) -> Report:
        report = rebase_report(report, self._directory, Path.cwd())
        return set_evidence_path(replace(report, written=None), path)


def _check_directory(directory: Path, input_paths: Iterable[str]) -> None:
    check_output_directory(directory)
    if any(Path(path).resolve() == directory.resolve() for path in input_paths):
        raise UsageError(f"--out {directory} is the evidence directory; choose another")
    for name, prefix in INDEX_FILES.items():
        path = directory / name
        if path.exists() and not path.read_bytes().startswith(prefix.encode()):
            raise UsageError(f"{path} would be overwritten; move it, or change --out")
