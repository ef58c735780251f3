"""Assignment of item numbers and case-file entries to stored reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from unicodedata import normalize

from msgspec.structs import replace

from forensix.errors import UsageError
from forensix.rendering.pdf.case_file import CaseItem
from forensix.results import Report


@dataclass(frozen=True)
class Item:
    entry: CaseItem
    """Its `number` is unique and never empty."""
    report: Report
    index: int
    """Of `report` among the stored reports."""


def assign_items(entries: Sequence[CaseItem], reports: Sequence[Report]) -> list[Item]:
    """Return an item for every report: those in `entries` first, in that order."""
    entries_by_index: dict[int, CaseItem] = {}
    for entry in entries:
        index = _find_report(entry, reports)
        if index in entries_by_index:
            raise UsageError(f"the case file lists {reports[index].file.path} twice")
        entries_by_index[index] = entry
    used_numbers = Counter(entry.number for entry in entries if entry.number)
    if repeated := [number for number, uses in used_numbers.items() if uses > 1]:
        raise UsageError(f"the case file gives the item number {repeated[0]} twice")

    recorded_numbers = Counter(report.case.item for report in reports)
    serials: defaultdict[str | None, Iterator[int]] = defaultdict(lambda: count(1))
    items = []
    for index in dict.fromkeys([*entries_by_index, *range(len(reports))]):
        entry, recorded = entries_by_index.get(index, CaseItem()), reports[index].case.item
        if not entry.number:
            # `--set item=A` on a batch gives every file the same number: they become A.1, A.2, ...
            is_usable = (
                recorded and recorded_numbers[recorded] == 1 and recorded not in used_numbers
            )
            numbers = (
                f"{recorded}.{serial}" if recorded else str(serial)
                for serial in serials[recorded or None]
            )
            number = recorded if is_usable else next(n for n in numbers if n not in used_numbers)
            entry = replace(entry, number=number)
            used_numbers[entry.number] += 1
        items.append(Item(entry, reports[index], index))
    return items


def _find_report(entry: CaseItem, reports: Sequence[Report]) -> int:
    if not (entry.file or entry.sha256):
        raise UsageError(f"the item {entry.number!r} of the case file needs `file` or `sha256`")
    suffix = normalize("NFC", entry.file.replace("\\", "/").removeprefix("./"))
    indices = [
        index
        for index, report in enumerate(reports)
        if (not suffix or f"/{normalize('NFC', report.file.path)}".endswith(f"/{suffix}"))
        and (not entry.sha256 or report.file.sha256 == entry.sha256.lower())
    ]
    subject = " with SHA-256 ".join(filter(None, [entry.file or "a file", entry.sha256]))
    if not indices:
        raise UsageError(f"the case file lists {subject}, but there is no report on it")
    if len(indices) > 1:
        paths = ", ".join(reports[index].file.path for index in indices)
        raise UsageError(f"{subject} matches {paths}; give more of its path, or its `sha256`")
    return indices[0]
