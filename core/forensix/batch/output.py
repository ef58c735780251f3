"""The output of the commands `analyze`, `compare` and `verify`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from forensix.batch.grouping import assign_groups
from forensix.rendering.summary import Row
from forensix.rendering.terminal.console import create_console, escape_text, print_message
from forensix.utils import progress
from forensix.utils.files import write_atomically

if TYPE_CHECKING:
    from collections.abc import Iterable

    from forensix.batch.messages import FileOutcome
    from forensix.batch.verification import Verification
    from forensix.comparison import Comparison, ReferenceComparison
    from forensix.results import Report

_MAX_LISTED_DIFFERENCES = 25
_LOG_TABLE_WIDTH = 132


def print_outcomes(
    outcomes: Iterable[FileOutcome], *, as_json: bool, details: bool, output_directory: Path | None
) -> bool:
    """Print each outcome as it arrives, and return whether any file or plugin failed.

    A batch of several files shows only each file's flags unless `details`, and ends with a table.
    """
    counts: Counter[str] = Counter()
    rows = []
    for outcome in outcomes:
        if (report := outcome.report) is None:
            counts["skipped"] += 1
            progress.emit_warning(f"skipped {outcome.path}: not audio or video")
            continue
        counts["failed" if report.failed else "unchanged" if outcome.reused else "analysed"] += 1
        if report.error:
            print_message("Error", f"{outcome.path}: {report.error}", "bold red")
        if as_json:
            click.echo(replace(report, fingerprint=None).to_json(sections=details))
        else:
            _print_report(report, details, is_brief=outcome.batch_size > 1 and not details)
            rows += [Row.from_report(report)] if outcome.batch_size > 1 else []
    if rows:
        from forensix.rendering.terminal.summary import render_summary

        console = create_console()
        if not console.is_terminal:
            console.width = max(console.width, _LOG_TABLE_WIDTH)
        console.print(render_summary(assign_groups(rows, Path.cwd())))
    if output_directory:
        states = ", ".join(f"{count} {state}" for state, count in sorted(counts.items()))
        print_message("Reports", f"{output_directory / 'index.html'} ({states})", "bold")
    return "failed" in counts


def _print_report(report: Report, details: bool, is_brief: bool) -> None:
    from forensix.rendering.terminal.report import render_flags, render_report

    renderable = render_flags(report) if is_brief else render_report(report, details=details)
    if renderable and not report.error:
        create_console().print(renderable)


def save_comparison(comparison: Comparison | ReferenceComparison, directory: Path) -> None:
    """Write `comparison` to `directory` as JSON and as a page, and print the page's path."""
    from forensix.rendering.html.report import render_sections_page

    page = directory / f"{comparison.file_stem}.html"
    write_atomically(page.with_suffix(".json"), f"{comparison.to_json()}\n")
    write_atomically(page, render_sections_page(comparison.title, comparison.sections))
    print_message("Report", str(page), "bold")


def print_verification(verification: Verification) -> bool:
    """Print the outcome for one report, and return whether it is verified."""
    console, differences = create_console(), verification.differences
    subject = f"{verification.evidence_path} ({verification.report_path.name})"
    if differences:
        print_message("Different", subject, "bold red", console)
    elif verification.absent:
        print_message("Not checked", subject, "bold yellow", console)
    else:
        message = f"{subject}: the hashes match, and the analysis gives the same results"
        print_message("Verified", message, "bold green", console)
    lines = differences[:_MAX_LISTED_DIFFERENCES]
    if omitted_count := len(differences) - len(lines):
        lines.append(f"And {omitted_count} more.")
    for line in [*lines, *verification.absent, *(f"Note: {note}" for note in verification.notes)]:
        console.print(escape_text(f"  {line}"), soft_wrap=True)
    return not (differences or verification.absent)
