"""The content of the case report as JSON values, which the Typst template lays out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

import msgspec

from forensix import __version__
from forensix.rendering import descriptions, summary, timeline, triage
from forensix.rendering.pdf.case_file import CaseFile, split_paragraphs
from forensix.rendering.pdf.items import Item
from forensix.results import Finding, Report, Run
from forensix.utils.formatting import format_list, format_time_range
from forensix.utils.serialization import encode_json

type Content = dict[str, Any]

_MAX_FINDINGS = 12  # of one detector on one item
_MAX_KEY_FRAMES = 4
_GENERAL_LIMITS = (
    triage.DISCLAIMER,
    "Finding no sign of alteration does not show that there was none. A skilled edit, or a later"
    " re-encoding, can remove the traces that these methods look for.",
    "Most recordings that have been shared or exported are no longer originals. That alone says"
    " nothing about whether their content was changed.",
    "Error rates hold for files like those that they were measured on. Rates from simulated data"
    " can be better than those in casework.",
    "Dates, device names and other metadata are claims of the file, and can be set by anyone.",
)


def build_content(
    case: CaseFile, items: Sequence[Item], rows: Sequence[summary.Row], directory_name: str
) -> Content:
    """`rows` are the index rows of `items`, in the same order."""
    reports = [item.report for item in items]
    questions = summary.list_questions(rows)
    numbers_by_group: dict[str, list[str]] = {}
    for item, row in zip(items, rows, strict=True):
        numbers_by_group.setdefault(row.group, []).append(item.entry.number)
    _, names = summary.shorten_paths(rows)
    texts = ("request", "custody", "methods", "opinion")
    return {
        "title": case.title or "Examination of audio and video",
        "case": case.case or _join_unique(report.case.case for report in reports),
        "examiner": case.examiner or _join_unique(report.case.examiner for report in reports),
        "laboratory": case.laboratory,
        "qualifications": case.qualifications,
        "requested_by": case.requested_by,
        "date": case.date or f"{datetime.now(UTC):%Y-%m-%d}",
        "software": f"forensix {__version__}",
        "directory": directory_name,
        **{name: split_paragraphs(getattr(case, name)) for name in texts},
        "limits": [*_GENERAL_LIMITS, *split_paragraphs(case.limits)],
        "questions": questions,
        "legend": [f"{symbol} {label}" for symbol, label in triage.CATEGORIES.values()],
        "footnotes": list(summary.number_caveats(rows)),
        "groups": [
            f"Items {format_list(numbers_by_group[group])} are {description}."
            for group, description in summary.describe_groups(rows).items()
        ],
        "items": [
            _describe_item(item, name, row, questions)
            for item, name, row in zip(items, names, rows, strict=True)
        ],
        "detectors": _describe_detectors(items),
        "versions": sorted({_format_pairs(r.versions, " ") for r in reports if r.versions}),
        "ratio_explanation": descriptions.LIKELIHOOD_RATIO_EXPLANATION,
        "strength_scale": descriptions.list_strength_scale(),
    }


def _describe_item(item: Item, name: str, row: summary.Row, questions: Sequence[str]) -> Content:
    report, media = item.report, item.report.media
    tracks = [t for t in media.tracks if t.kind in ("audio", "video")] if media else []
    layout = timeline.lay_out_report(report)
    facts = {
        "Size": report.file.bytes is not None and f"{report.file.bytes:,} bytes",
        "Duration": format_time_range(row.duration, None),
        "Date in metadata": row.date,
        "Analysed": report.written and descriptions.format_timestamp(report.written),
        "Tracks": "; ".join(map(descriptions.describe_track, tracks)),
    }
    frame_step = -(-len(report.key_frames) // _MAX_KEY_FRAMES) or 1
    return {
        "number": item.entry.number,
        "name": name,
        "description": item.entry.description,
        "custody": split_paragraphs(item.entry.custody),
        "sha256": report.file.sha256 or "",
        "size": facts["Size"] or "",
        "facts": " ".join(f"{label}: {value}." for label, value in facts.items() if value),
        "error": report.error or "",
        "is_missing": row.state == "missing",
        "cells": [list(map(_describe_statement, row.select_statements(q))) for q in questions],
        "conclusions": [
            {"question": question, "answers": [_describe_conclusion(report, c) for c in group]}
            for question, group in triage.group_conclusions(report).items()
        ],
        "events": _describe_findings(
            [Finding(f.kind, f.text, f.start, f.end) for f in report.combined if f.kind == "event"]
        ),
        "observations": _describe_findings([f for f in report.observations if _is_examined(f)]),
        "unexamined": [
            f"{subject}: {reason}"
            for subject, reason in descriptions.list_unexamined(report)
            if subject not in report.results or report.results[subject].summary != reason
        ],
        "timeline": layout and asdict(layout),
        "frames": report.key_frames[::frame_step],
    }


def _describe_statement(statement: triage.Statement) -> Content:
    return asdict(statement) | {"symbol": statement.symbol, "label": statement.label}


def _describe_conclusion(report: Report, conclusion: triage.Conclusion) -> Content:
    statement, result = conclusion.statement, conclusion.result
    ratio = conclusion.verdict and descriptions.format_likelihood_ratio(
        report.results[statement.plugin]
    )
    source = [
        ": ".join(filter(None, [statement.plugin, conclusion.verdict])),
        ratio and f"likelihood ratio {ratio}",
        statement.plugin in report.retained and "from an earlier run",
    ]
    findings = [finding for finding in result.findings if _is_examined(finding)] if result else []
    return _describe_statement(statement) | {
        "source": ", ".join(part for part in source if part),
        "summary": result.summary if result else "",
        "findings": _describe_findings(findings),
    }


def _describe_findings(findings: Sequence[Finding]) -> list[Content]:
    rows = [
        {
            "time": format_time_range(finding.start, finding.end) or "Whole file",
            "text": f"Weak: {finding.text}" if finding.weak else finding.text,
            "weak": finding.weak,
        }
        for finding in triage.sort_findings(findings[:_MAX_FINDINGS])
    ]
    if omitted_count := len(findings) - len(rows):
        text = f"The item's own report lists {omitted_count} more."
        rows.append({"time": "", "text": text, "weak": True})
    return rows


def _describe_detectors(items: Sequence[Item]) -> list[Content]:
    """Return each distinct combination of detector, version, settings and model once."""
    runs: dict[tuple[str, bytes], tuple[Run, list[str]]] = {}
    for item in items:
        for name, result in item.report.results.items():
            if result.run:
                _, numbers = runs.setdefault(
                    (name, msgspec.json.encode(result.run)), (result.run, [])
                )
                numbers.append(item.entry.number)
    readable_count = sum(bool(item.report.results) for item in items)
    return [
        _describe_run(run)
        | {"name": name, "scope": format_list(numbers) if len(numbers) < readable_count else ""}
        for (name, _), (run, numbers) in sorted(runs.items(), key=lambda pair: pair[0])
    ]


def _describe_run(run: Run) -> Content:
    model = run.model
    files = [(f"Model {model.name} ({model.method})", model.sha256)] if model else []
    files += [(f"Pretrained model {name}", sha256) for name, sha256 in run.pretrained.items()]
    files += [(f"Reference {PurePath(path).name}", sha256) for path, sha256 in run.inputs.items()]
    settings = {key: encode_json(value) for key, value in run.settings.items() if value is not None}
    return {
        "purpose": run.purpose,
        "description": run.description,
        "software": f"{run.distribution} {run.version}, on {run.device}, seed {run.seed}",
        "settings": _format_pairs(settings, "="),
        "training_data": model.data if model else "",
        "rates": descriptions.build_rate_tables(model.error_rates, model.data) if model else [],
        "conditions": model.conditions if model else [],
        "files": files,
    }


def _is_examined(finding: Finding) -> bool:
    return finding.role != "unexamined"


def _format_pairs(values: Mapping[str, str], separator: str) -> str:
    return ", ".join(f"{key}{separator}{value}" for key, value in values.items())


def _join_unique(values: Iterable[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, values)))
