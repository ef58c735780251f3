"""Worker processes on this machine, which are replaced when they crash or time out."""

import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from forensix.batch.discovery import InputFile
from forensix.batch.messages import DEFAULT_TIMEOUT_SECONDS, FileOutcome, Request, Setup
from forensix.batch.paths import set_evidence_path
from forensix.errors import ForensixError
from forensix.results import Report
from forensix.utils import progress
from forensix.utils.processes import (
    describe_crash,
    receive_messages,
    send_message,
    start_subprocess,
)

DEFAULT_MAX_JOBS = 8  # each job holds its own models in memory
_MIN_READ_BYTES_PER_SECOND = 10e6  # hashing and indexing report no progress


class WorkerLostError(ForensixError):
    """A worker crashed or timed out."""


class _Worker:
    """The parent's handle on one `forensix.batch.worker` process."""

    def __init__(self, request: Request, thread_count: int) -> None:
        self._request = request
        directory = request.working_directory
        self._process = start_subprocess(
            "forensix.batch.worker", thread_count, directory if directory.is_dir() else None
        )
        self._responses: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._receive_responses, daemon=True).start()
        self._send_message(request)

    @cached_property
    def setup(self) -> Setup:
        timeout_seconds = max(self._request.timeout_seconds, DEFAULT_TIMEOUT_SECONDS)
        try:
            setup: Setup = self._wait_for_response(timeout_seconds)
        except WorkerLostError as error:
            raise ForensixError(f"the plugins could not be started: {error}") from error
        return setup

    def analyze_file(self, input_file: InputFile) -> FileOutcome:
        """Raises `ForensixError` if the worker is no longer usable."""
        timeout_seconds = self._request.timeout_seconds
        with suppress(OSError):
            size = (self._request.working_directory / input_file.path).stat().st_size
            timeout_seconds += size / _MIN_READ_BYTES_PER_SECOND
        self._send_message(input_file)
        with progress.start_task(f"Analysing {Path(input_file.path).name}", 1) as advance:
            while not isinstance(response := self._wait_for_response(timeout_seconds), FileOutcome):
                advance(response)
        return response

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _send_message(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # `_receive_responses` reports a dead worker
            send_message(self._process.stdin, message)

    def _receive_responses(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for response in receive_messages(pipe):
                self._responses.put(response)
        self._responses.put(WorkerLostError(describe_crash(self._process.wait())))

    def _wait_for_response(self, timeout_seconds: float) -> Any:
        try:
            response = self._responses.get(timeout=timeout_seconds)
        except Empty:
            message = f"the analysis made no progress for {timeout_seconds:.0f} s (--timeout)"
            raise WorkerLostError(message) from None
        if isinstance(response, ForensixError):
            raise response
        return response


class WorkerPool:
    """`size` workers of `thread_count` threads each. `analyze_file` is thread-safe."""

    def __init__(self, request: Request, size: int, thread_count: int) -> None:
        self.size = size
        self._request, self._thread_count = request, thread_count
        self._lock = threading.Lock()
        self._is_closed = False
        self._idle_workers = [_Worker(request, thread_count) for _ in range(size)]
        self._workers = set(self._idle_workers)
        self._first_worker = self._idle_workers[0]

    @property
    def setup(self) -> Setup:
        """Read this before the first file. Raises `UsageError` for an invalid request."""
        return self._first_worker.setup

    def analyze_file(self, input_file: InputFile) -> FileOutcome:
        """Analyse one file. If its worker fails, the outcome's report holds the cause."""
        worker = self._acquire_worker()
        check_setup(self.setup, worker.setup, "a new worker")
        try:
            outcome = worker.analyze_file(input_file)
        except ForensixError as error:
            worker.kill()
            self._workers.discard(worker)
            if self._is_closed:
                raise CancelledError from error
            return build_failed_outcome(input_file, self._request, str(error))
        self._idle_workers.append(worker)
        return outcome

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for worker in list(self._workers):
            worker.kill()

    def _acquire_worker(self) -> _Worker:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            if self._idle_workers:
                return self._idle_workers.pop()
            worker = _Worker(self._request, self._thread_count)
            self._workers.add(worker)
            return worker


def check_setup(expected: Setup, actual: Setup, worker_name: str) -> None:
    """Raise `ForensixError`, naming the parts that differ, unless the setups are equal."""
    if actual.sha256 != expected.sha256:
        parts = expected.parts | actual.parts
        names = [name for name in parts if expected.parts.get(name) != actual.parts.get(name)]
        raise ForensixError(f"{worker_name} differs from this command in {', '.join(names)}")


def build_failed_outcome(input_file: InputFile, request: Request, cause: str) -> FileOutcome:
    """Return the outcome for a file whose worker was lost."""
    from forensix.engine.fingerprints import identify_file  # its imports would delay the workers

    file = identify_file(request.working_directory / input_file.path, request.full)
    report = set_evidence_path(Report(file=file, error=cause), input_file.path)
    return FileOutcome(input_file.path, report)
