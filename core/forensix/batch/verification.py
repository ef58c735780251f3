"""Repetition of a stored analysis, and comparison of the outcome with the report."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from forensix.batch.catalog import contains_evidence
from forensix.batch.differences import compare_page, compare_reports
from forensix.batch.discovery import InputFile, find_files
from forensix.batch.merging import replace_results
from forensix.batch.messages import Request
from forensix.batch.paths import convert_paths, get_base_directory, locate_evidence
from forensix.batch.pool import DEFAULT_MAX_JOBS, WorkerPool
from forensix.batch.report_files import ReportSource, read_reports
from forensix.engine.loader import list_installed_plugins
from forensix.engine.redaction import has_withheld_prompts
from forensix.errors import UsageError
from forensix.rendering.html.preparation import prepare_rendering, start_preparation
from forensix.results import Report, Run
from forensix.utils import progress
from forensix.utils.cpu import get_thread_count
from forensix.utils.files import get_cached_sha256


@dataclass(frozen=True)
class Verification:
    """The outcome for one report. It is verified if it has no differences and nothing is absent."""

    report_path: Path
    evidence_path: str
    differences: list[str]
    absent: list[str]
    """What the repetition needs but did not find, each with the option that supplies it."""
    notes: list[str]
    """Changes of version or device."""


def verify_reports(
    paths: Iterable[Path],
    evidence: str | None,
    models: Mapping[str, str],
    settings: Mapping[str, Any],
) -> Iterator[Verification]:
    """Verify each report in `paths`.

    `evidence` is the file, or a directory of the files, to use where the evidence has moved.
    `models` and `settings` replace the recorded ones.
    """
    sources = list(read_reports(paths))
    item_count = len({source.report.file.sha256 for source in sources})
    if evidence and item_count > 1 and not Path(evidence).is_dir():
        message = f"--file {evidence} is one file, but the reports are on {item_count}"
        raise UsageError(f"{message}; name the directory that holds the evidence")
    is_directory = evidence and Path(evidence).is_dir()
    candidates = find_files([evidence]) if evidence and is_directory else None
    job_count = min(get_thread_count(), DEFAULT_MAX_JOBS, len(sources))
    options = _Options(evidence, candidates, models, settings, get_thread_count() // job_count)
    idle_verifiers = [_Verifier(options) for _ in range(job_count)]

    def verify_source(source: ReportSource) -> Verification:
        verifier = idle_verifiers.pop()
        try:
            return verifier.verify_report(source)
        finally:
            idle_verifiers.append(verifier)

    with ExitStack() as cleanup:
        executor = ThreadPoolExecutor(job_count)
        start_preparation()
        cleanup.callback(executor.shutdown, cancel_futures=True)
        for verifier in idle_verifiers:
            cleanup.callback(verifier.close)  # runs first, so that the threads stop waiting
        verifications = (executor.map if job_count > 1 else map)(verify_source, sources)
        with progress.start_task("Reports", len(sources)) as advance:
            for completed_count, verification in enumerate(verifications, 1):
                with progress.suspend_display():
                    yield verification
                if completed_count < len(sources):
                    advance(completed_count)


class _Options(NamedTuple):
    evidence: str | None
    candidates: list[InputFile] | None
    """The files under `evidence`, if that is a directory."""
    models: Mapping[str, str]
    settings: Mapping[str, Any]
    thread_count: int


class _Verifier:
    """Keeps its worker for as long as consecutive reports have the same request."""

    def __init__(self, options: _Options) -> None:
        self._evidence, self._candidates, self._models, self._settings, self._thread_count = options
        self._request: Request | None = None
        self._cleanup = ExitStack()
        self._lock = threading.Lock()
        self._is_closed = False

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._cleanup.close()

    def verify_report(self, source: ReportSource) -> Verification:
        base = get_base_directory(source.report, source.directory)
        report = convert_paths(source.report, lambda path: str(base / Path(path).expanduser()))
        path = self._find_evidence(source)
        differences: list[str] = []
        notes: list[str] = []
        absent = []
        if not path.is_file():
            absent.append("The evidence was not found. If it has moved, use --file PATH.")
        elif (sha256 := get_cached_sha256(path)) != report.file.sha256:
            differences.append(
                f"This is not the file that was analysed: its SHA-256 is {sha256}, and the report"
                f" has {report.file.sha256}. If the evidence has moved, use --file PATH."
            )
        else:
            names = list(dict.fromkeys([*_list_recorded_plugins(source.fields), *report.results]))
            absent += self._list_absent_inputs(report, names)
            if not absent:
                repeated = self._repeat_analysis(report, names, path)
                differences, notes = compare_reports(source, repeated)
        prepare_rendering()
        page = compare_page(source)
        differences, notes = page.differences + differences, page.notes + notes
        return Verification(source.path, str(path), differences, absent, notes)

    def _find_evidence(self, source: ReportSource) -> Path:
        if self._evidence and self._candidates is None:
            return Path(self._evidence)
        recorded = locate_evidence(source.report, source.directory)
        paths = (Path(candidate.path) for candidate in self._candidates or ())
        return next(
            (path for path in paths if contains_evidence(path, source.report.file)), recorded
        )

    def _list_absent_inputs(self, report: Report, names: list[str]) -> Iterator[str]:
        installed = list_installed_plugins()
        for name in names:
            if name not in installed:
                yield f"The plugin {name} is not installed."
            if not (name in report.results and (run := report.results[name].run)):
                continue
            directory = run.model and run.model.folder
            if directory and name not in self._models and not Path(directory).is_dir():
                yield (
                    f"The model {Path(directory).resolve()} was not found."
                    f" If it has moved, use --model {name}=DIR."
                )
            for key, path in _list_absent_setting_files(run):
                if f"{name}.{key}" not in self._settings:
                    yield (
                        f"The input {path.resolve()} was not found."
                        f" If it has moved, use --set {name}.{key}=PATH."
                    )

    def _repeat_analysis(self, report: Report, names: list[str], path: Path) -> Report:
        """Repeat the latest run, and separately each result retained from an earlier run."""
        batches = [[name for name in names if name not in report.retained]]
        batches += [[name] for name in report.retained]
        reports = [self._analyze_file(self._build_request(report, b), path) for b in batches]
        results = {name: result for each in reports for name, result in each.results.items()}
        repeated = replace_results(reports[0], {n: results[n] for n in names if n in results})
        return replace(repeated, retained=report.retained)

    def _build_request(self, report: Report, names: list[str]) -> Request:
        settings: dict[str, Any] = asdict(report.case)
        settings["include_location"] = not report.location_withheld
        settings["include_prompts"] = not has_withheld_prompts(report)
        settings |= {"audio_track": report.audio_track, "video_track": report.video_track}
        models = {}
        for name in names:
            if name in report.results and (run := report.results[name].run):
                settings["seed"] = run.seed
                settings |= {f"{name}.{key}": value for key, value in run.settings.items()}
                if run.model:
                    models[name] = run.model.folder or run.model.name
        models |= {name: model for name, model in self._models.items() if name in names}
        return Request(
            plugins=names or None,
            models=models,
            settings=settings | dict(self._settings),
            device="cpu",
            full=report.file.uri is not None,
        )

    def _analyze_file(self, request: Request, path: Path) -> Report:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            if request != self._request:
                self._cleanup.close()
                pool = WorkerPool(request, size=1, thread_count=self._thread_count)
                self._pool, self._request = self._cleanup.enter_context(closing(pool)), request
        report = self._pool.analyze_file(InputFile(str(path), is_explicit=True)).report
        assert report
        return report


def _list_recorded_plugins(fields: Mapping[str, Any]) -> list[str]:
    names = fields.get("plugins")
    return [str(name) for name in names] if isinstance(names, list) else []


def _list_absent_setting_files(run: Run) -> Iterator[tuple[str, Path]]:
    """Yield each setting's key with the first recorded input under it that does not exist."""
    absent_files = [Path(name) for name in run.inputs if not Path(name).is_file()]
    for key, value in run.settings.items():
        paths = [str(each) for each in (value if isinstance(value, list) else [value])]
        matches = (file for file in absent_files if any(map(file.is_relative_to, paths)))
        if file := next(matches, None):
            yield key, file
