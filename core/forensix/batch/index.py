"""The index of a report directory: the state of each file, as a page and as CSV."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from forensix.batch.catalog import (
    StoredReport,
    contains_evidence,
    list_report_files,
    read_stored_report,
)
from forensix.batch.grouping import assign_groups
from forensix.batch.paths import rebase_path, resolve_location
from forensix.rendering.html import INDEX_PREFIX
from forensix.rendering.summary import CSV_PREFIX, Row, render_summary_csv
from forensix.results import FileRecord, Report
from forensix.utils.files import write_atomically

NOT_YET_EXAMINED = "not yet examined"
INDEX_PAGE, SUMMARY_CSV = "index.html", "summary.csv"
INDEX_FILES = {INDEX_PAGE: INDEX_PREFIX, SUMMARY_CSV: CSV_PREFIX}
"""The text that each file starts with, which tells it from a user's file of that name."""

type _Entry = tuple[Path, FileRecord, Row]
"""The location of a report's evidence, its recorded identity, and its row."""


@dataclass(frozen=True)
class FileState:
    """The state of an input file that the current run has not analysed successfully."""

    state: str
    error: str = ""


def write_index(directory: Path, states: Mapping[str, FileState]) -> None:
    """Write the index files. `states` is keyed by the input paths of the current run."""
    from forensix.rendering.html.index import encode_thumbnail, render_index  # NumPy, PyAV, Jinja

    reports = filter(None, map(read_stored_report, list_report_files(directory)))
    rows = build_rows(directory, reports, states, encode_thumbnail)
    write_atomically(directory / SUMMARY_CSV, render_summary_csv(rows))
    write_atomically(directory / INDEX_PAGE, render_index(rows))


def build_rows(
    directory: Path,
    reports: Iterable[StoredReport],
    states: Mapping[str, FileState],
    encode_thumbnail: Callable[[Report], str] = lambda report: "",
) -> list[Row]:
    """Return a row for each of the `reports` and each other file in `states`, by path."""

    def create_entry(stored: StoredReport) -> _Entry:
        row = Row.from_report(stored.report, stored.path.with_suffix(".html").name)
        row = replace(row, thumbnail=encode_thumbnail(stored.report))
        return stored.evidence, stored.report.file, row

    entries = list(map(create_entry, reports))
    rows = sorted(_generate_rows(directory, entries, states), key=lambda row: row.file)
    is_interrupted = any(row.state == NOT_YET_EXAMINED for row in rows)
    return assign_groups(rows, None if is_interrupted else directory)


def _generate_rows(
    directory: Path, entries: list[_Entry], states: Mapping[str, FileState]
) -> Iterator[Row]:
    states_by_location = {resolve_location(path): state for path, state in states.items()}
    unlisted = dict(states_by_location)
    report_counts = Counter(location for location, _, _ in entries)
    for location, file, row in entries:
        run_state = states_by_location.get(location)
        check_hash = report_counts[location] > 1 or bool(run_state and run_state.error)
        is_present = contains_evidence(location, file, check_hash=check_hash)
        row = replace(row, file=rebase_path(location, directory, directory))
        if is_present or not location.exists():
            unlisted.pop(location, None)
        if file.sha256 and not is_present:
            row = replace(row, state="missing", error="The file is no longer at this path.")
        elif run_state and run_state.error:
            row = replace(row, state=run_state.state, error=run_state.error)
        yield row
    for location, run_state in unlisted.items():
        yield Row(rebase_path(location, directory, directory), run_state.state, run_state.error)
