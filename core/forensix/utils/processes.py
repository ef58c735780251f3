"""Python subprocesses that exchange pickled messages with their parent over stdin and stdout."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from forensix.errors import ForensixError, format_error
from forensix.utils.cpu import build_thread_environment, retain_freed_memory


def start_subprocess(
    module: str, thread_count: int, working_directory: Path | None = None
) -> subprocess.Popen[bytes]:
    """Run `python -m module` with piped stdin and stdout, limited to `thread_count` threads."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],  # -P: never import from the evidence directory
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=working_directory,
        env=os.environ | build_thread_environment(thread_count),
        start_new_session=True,  # the parent handles SIGINT
    )


def connect_to_parent() -> tuple[IO[bytes], IO[bytes]]:
    """Return this subprocess's input and output pipes, and redirect stdout to stderr.

    The pipes are private duplicates: a library that prints cannot corrupt a message, and a thread
    that blocks on the input does not hold the lock of `sys.stdin` at interpreter shutdown.
    """
    retain_freed_memory()
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("rb") as null_input:
        os.dup2(null_input.fileno(), 0)
    os.dup2(2, 1)
    return pipes


def send_message(pipe: IO[bytes], message: object) -> None:
    """Write one message. Raises `BrokenPipeError` if the receiver has exited."""
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def receive_messages(pipe: IO[bytes]) -> Iterator[Any]:
    """Yield messages until the sender closes the pipe or exits."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def describe_crash(return_code: int) -> str:
    """Return the error message for a subprocess that exited without a result."""
    cause = signal.strsignal(-return_code) if return_code < 0 else f"exit status {return_code}"
    return f"the analysis crashed ({cause})"


def consume_in_subprocess[ItemT, ResultT](
    consumer: Callable[[Iterator[ItemT]], ResultT], items: Iterable[ItemT]
) -> ResultT:
    """Return `consumer(items)`, computed in a subprocess that does not share this one's GIL.

    `consumer` must be importable. Starting the subprocess costs about 0.3 s.
    """
    with start_subprocess(__name__, thread_count=1) as process:
        assert process.stdin
        assert process.stdout
        with suppress(BrokenPipeError), process.stdin:  # the consumer may return early
            for message in chain([consumer], items):
                send_message(process.stdin, message)
        responses: list[ResultT | ForensixError] = list(receive_messages(process.stdout))
    if not responses:
        raise ForensixError(describe_crash(process.returncode))
    if isinstance(response := responses[0], ForensixError):
        raise response
    return response


def _run_consumer() -> None:
    input_pipe, output_pipe = connect_to_parent()
    with input_pipe:  # closing it unblocks a parent that is still sending
        messages = receive_messages(input_pipe)
        try:
            response = next(messages)(messages)
        except Exception as error:
            response = ForensixError(format_error(error))
    with suppress(BrokenPipeError), output_pipe:
        send_message(output_pipe, response)


if __name__ == "__main__":
    _run_consumer()
