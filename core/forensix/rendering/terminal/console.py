"""Consoles, escaped text, and progress on standard error.

Rich is imported on first use, since a short command that prints JSON never needs it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from forensix.utils.formatting import escape_control_characters
from forensix.utils.progress import Listener

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress
    from rich.text import Text

_BAR_DELAY_SECONDS = 0.7  # shorter work shows no bar
_LOG_INTERVAL_SECONDS = 15.0  # between progress lines, where standard error is a file


def create_console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def escape_text(text: object, style: str = "") -> Text:
    from rich.text import Text

    return Text(escape_control_characters(text), style)


def print_message(label: str, message: str, style: str, target: Console | None = None) -> None:
    line = escape_text("").append(f"{label}: ", style).append(escape_text(message))
    (target or create_console(stderr=True)).print(line, soft_wrap=True)


class TerminalListener(Listener):
    """Bars on a terminal and an occasional line in a log, once the work proves to be long."""

    def __init__(self) -> None:
        self._bars: Progress | None = None
        self._last_log_time = time.monotonic()

    @cached_property
    def _console(self) -> Console:
        return create_console(stderr=True)

    def warn(self, message: str) -> None:
        print_message("Warning", message, "yellow", self._console)

    @contextmanager
    def aside(self) -> Iterator[None]:
        if self._bars:
            self._bars.stop()
        yield
        if self._bars:
            self._bars.start()

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        label, start_time, bar = escape_control_characters(description), time.monotonic(), None

        def advance(completed: float) -> None:
            nonlocal bar
            if (now := time.monotonic()) - start_time <= _BAR_DELAY_SECONDS:
                return
            if not self._console.is_terminal:
                if total and now - max(start_time, self._last_log_time) > _LOG_INTERVAL_SECONDS:
                    self._last_log_time = now
                    self._console.print(f"{label}: {completed / total:.0%}", soft_wrap=True)
            else:
                bars = self._start_bars()
                bar = bars.add_task(label, total=total) if bar is None else bar
                bars.update(bar, completed=completed)

        try:
            yield advance
        finally:
            if bar is not None and self._bars:
                self._bars.remove_task(bar)
                if not self._bars.tasks:
                    self._bars.stop()
                    self._bars = None

    def _start_bars(self) -> Progress:
        from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

        if self._bars is None:
            name = TextColumn("{task.description}", markup=False)
            columns = (name, BarColumn(), TimeRemainingColumn())
            self._bars = Progress(
                *columns, console=self._console, transient=True, redirect_stdout=False
            )
            self._bars.start()
        return self._bars
