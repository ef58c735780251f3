"""One report in the terminal: each question with its answers, their reasons and their times."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from forensix.rendering.terminal.console import escape_text
from forensix.rendering.triage import (
    Category,
    Conclusion,
    Statement,
    group_conclusions,
    select_notable_observations,
    sort_findings,
)
from forensix.results import CombinedFinding, Finding, Report
from forensix.utils.formatting import format_time_range

CATEGORY_STYLES: dict[Category, str] = {
    "alteration": "bold red",
    "error": "bold magenta",
    "copy": "yellow",
    "reassuring": "green",
    "neutral": "",
    "undetermined": "dim",
}
CAVEAT_STYLE = "yellow"
_MAX_FINDINGS = 5  # without --details


def render_report(report: Report, *, details: bool = False) -> RenderableType:
    """Return the whole report. `details` adds every finding, and the sections."""
    return Group(*_render_parts(report, details))


def render_flags(report: Report) -> RenderableType | None:
    """Return only a report's signs of alteration, errors and damage; None if it has none."""
    parts: list[RenderableType] = []
    for conclusions in group_conclusions(report).values():
        for conclusion in conclusions:
            if conclusion.statement.category in ("alteration", "error"):
                parts += _render_conclusion(conclusion, details=False, only_signs=True)
    if observations := select_notable_observations(report):
        parts.append(_add_indentation(Group(*_render_findings(observations, details=False)), 2))
    return Group(escape_text(report.file.path, "bold"), *parts, Text()) if parts else None


def render_statement(statement: Statement) -> Text:
    return escape_text(f"{statement.symbol} {statement.text}", CATEGORY_STYLES[statement.category])


def _render_parts(report: Report, details: bool) -> Iterator[RenderableType]:
    yield escape_text(report.file.path, "bold")
    yield Text(f"SHA-256 {report.file.sha256}", "dim")
    for question, conclusions in group_conclusions(report).items():
        yield Text()
        yield escape_text(question, "bold")
        for conclusion in conclusions:
            yield from _render_conclusion(conclusion, details)
    caveats = {c.text for c in report.combined if c.kind == "weakened"}
    combined = [finding for finding in report.combined if details or finding.text not in caveats]
    for title, findings in ("Read together", combined), ("About the file", report.observations):
        if findings:
            yield Text(f"\n{title}", "bold")
            yield _add_indentation(Group(*_render_findings(findings, details)), 2)
    yield Text()


def _render_conclusion(
    conclusion: Conclusion, details: bool, only_signs: bool = False
) -> Iterator[RenderableType]:
    statement, result = conclusion.statement, conclusion.result
    source = ": ".join(filter(None, [statement.plugin, conclusion.verdict]))
    headline = Text("  ").join([render_statement(statement), escape_text(source, "dim")])
    yield _add_indentation(headline, 2)
    body: list[RenderableType] = [
        escape_text(f"Caveat: {caveat}", CAVEAT_STYLE) for caveat in statement.caveats
    ]
    if result:
        body.append(escape_text(result.summary))
        timed_signs = [f for f in result.findings if f.role == "sign" and f.start is not None]
        findings = [f for f in timed_signs if not f.weak] if only_signs else result.findings
        body += _render_findings(findings, details)
    if result and details:
        from forensix.rendering.terminal.sections import render_section

        body += [Padding(render_section(section), (1, 0, 0, 0)) for section in result.sections]
    if body:
        yield _add_indentation(Group(*body), 4)


def _render_findings(
    findings: Sequence[Finding | CombinedFinding], details: bool
) -> Iterator[RenderableType]:
    """The strongest findings are selected, and then shown in time order."""
    selected = findings if details else findings[:_MAX_FINDINGS]
    table = Table.grid(padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for finding in sort_findings(selected):
        time_range = format_time_range(finding.start, finding.end) or "-"
        if isinstance(finding, Finding) and finding.weak:
            table.add_row(time_range, escape_text(f"Weak: {finding.text}"), style="dim italic")
        else:
            table.add_row(Text(time_range, "bold"), escape_text(finding.text))
    if selected:
        yield table
    if omitted_count := len(findings) - len(selected):
        yield Text(f"and {omitted_count} more; --details lists them", "dim")


def _add_indentation(renderable: RenderableType, columns: int) -> Padding:
    return Padding(renderable, (0, 0, 0, columns), expand=False)
