"""The process that opens evidence. A decoder that crashes or hangs takes only this process down.

It receives a `Request` and then one `InputFile` at a time. It responds with a `Setup`, and for
each file with progress fractions followed by a `FileOutcome`.
"""

import gc
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from msgspec.structs import replace

from forensix.batch.discovery import InputFile
from forensix.batch.messages import FileOutcome, Request, Setup
from forensix.batch.paths import set_evidence_path
from forensix.engine.loader import DEBUG_VARIABLE
from forensix.errors import ForensixError, format_error
from forensix.utils import progress
from forensix.utils.processes import connect_to_parent, receive_messages, send_message
from forensix.utils.serialization import convert_to_json_types

_PROGRESS_INTERVAL_SECONDS = 0.1
_GC_THRESHOLD = 50_000  # allocations; at the default, collections take a tenth of the start-up


class _ParentChannel(progress.Listener):
    """Receives messages in a thread, forwards progress, and collects warnings."""

    def __init__(self) -> None:
        self._input_pipe, self._output_pipe = connect_to_parent()
        self._last_progress_time = 0.0
        self.warnings: list[str] = []
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._receive_messages, daemon=True).start()

    def send_message(self, message: object) -> None:
        sys.stdout.flush()
        send_message(self._output_pipe, message)

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        def report_progress(completed: float) -> None:
            if time.monotonic() - self._last_progress_time > _PROGRESS_INTERVAL_SECONDS:
                self._last_progress_time = time.monotonic()
                self.send_message(completed / total if total else 0.0)

        yield report_progress

    def _receive_messages(self) -> None:
        try:
            for message in receive_messages(self._input_pipe):
                self.inbox.put(message)
        finally:
            os._exit(0)  # the parent has exited


def _serve_requests(channel: _ParentChannel) -> None:
    from forensix.media.file import is_media
    from forensix.pipeline import Pipeline

    request: Request = channel.inbox.get()
    pipeline = Pipeline(
        request.plugins, models=request.models, settings=request.settings, device=request.device
    )
    channel.send_message(Setup(pipeline.setup_sha256, convert_to_json_types(pipeline.setup)))
    while True:
        input_file: InputFile = channel.inbox.get()
        path, report = request.working_directory / input_file.path, None
        if input_file.is_explicit or is_media(path):
            report = set_evidence_path(pipeline.analyze(path, full=request.full), input_file.path)
            if request.fingerprint and not report.error:
                report = replace(report, fingerprint=_compute_fingerprint(path))
        channel.send_message(FileOutcome(input_file.path, report, channel.warnings))
        channel.warnings = []


def _compute_fingerprint(path: Path) -> str | None:
    """A failure here must not cost the file its results."""
    from forensix.comparison.fingerprint import compute_fingerprint
    from forensix.media import Media

    try:
        return compute_fingerprint(Media(path))
    except Exception as error:
        progress.emit_warning(f"{path.name} cannot be related to others: {format_error(error)}")
        return None


def run_worker() -> None:
    """Serve until the parent exits. Any exception is sent to the parent and ends the process."""
    gc.set_threshold(_GC_THRESHOLD)
    channel = _ParentChannel()
    try:
        with progress.use_listener(channel):
            _serve_requests(channel)
    except BaseException as error:
        if os.environ.get(DEBUG_VARIABLE):
            traceback.print_exc()
        with suppress(BrokenPipeError):
            is_expected = isinstance(error, ForensixError)
            channel.send_message(error if is_expected else ForensixError(format_error(error)))
    finally:
        os._exit(1)  # without waiting for decoder threads


if __name__ == "__main__":
    run_worker()
