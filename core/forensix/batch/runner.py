"""From input paths to outcomes, in input order, on local workers or a cluster."""

from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from forensix.batch.cluster import Cluster
from forensix.batch.discovery import find_files
from forensix.batch.messages import FileOutcome, Request
from forensix.batch.pool import DEFAULT_MAX_JOBS, WorkerPool
from forensix.errors import ForensixError
from forensix.utils import progress
from forensix.utils.cpu import get_thread_count

_BUFFERED_OUTCOMES_PER_JOB = 50  # these may finish while an earlier, slow file is still running


def analyze_files(
    paths: Sequence[str],
    request: Request,
    *,
    output_directory: Path | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Generator[FileOutcome]:
    """Yield the outcome for each file in `paths`, which may name directories.

    With `output_directory`, each report is stored as it finishes, and stored reports that are
    still current are reused. `cluster` is the address of a Dask scheduler.
    """
    files = find_files(paths)
    if len(files) == 1 and not output_directory:
        request = replace(request, fingerprint=False)  # there is nothing to relate it to
    with ExitStack() as cleanup:
        pool = Cluster(cluster, request) if cluster else _start_pool(request, jobs, len(files))
        cleanup.callback(pool.close)
        analyze_file = pool.analyze_file
        if output_directory:  # imported while the workers start
            from forensix.batch.resuming import ResumableBatch

            batch = ResumableBatch(output_directory, paths, files, pool)
            files, analyze_file = batch.files, batch.analyze_file
        _ = pool.setup  # raises for an invalid request, before anything is written
        if output_directory and files:
            cleanup.callback(batch.write_index)
        outcomes: Iterable[FileOutcome] = map(analyze_file, files)
        if pool.size > 1:
            executor = ThreadPoolExecutor(pool.size)
            cleanup.callback(executor.shutdown, cancel_futures=True)
            cleanup.callback(pool.close)  # runs first, so that the threads stop waiting
            buffer_size = _BUFFERED_OUTCOMES_PER_JOB * pool.size
            outcomes = executor.map(analyze_file, files, buffersize=buffer_size)
        media_count = 0
        with progress.start_task("Files", len(files)) as advance:
            for completed_count, outcome in enumerate(outcomes, 1):
                media_count += outcome.report is not None
                for warning in outcome.warnings:
                    progress.emit_warning(warning)
                with progress.suspend_display():
                    yield replace(outcome, batch_size=len(files))
                if completed_count < len(files):
                    advance(completed_count)
    if not media_count:
        raise ForensixError("no audio or video was found")


def _start_pool(request: Request, jobs: int | None, file_count: int) -> WorkerPool:
    size = max(min(jobs or DEFAULT_MAX_JOBS, get_thread_count(), file_count), 1)
    return WorkerPool(request, size, get_thread_count() // size)
