"""One PDF report over the stored results of a report directory."""

from pathlib import Path

from forensix.batch.catalog import StoredReport
from forensix.batch.index import build_rows
from forensix.batch.paths import get_base_directory, locate_evidence, rebase_report
from forensix.batch.report_files import read_reports
from forensix.errors import UsageError
from forensix.rendering.pdf.case_file import CaseFile, read_case_file
from forensix.rendering.pdf.content import build_content
from forensix.rendering.pdf.document import KEYWORD, render_pdf
from forensix.rendering.pdf.items import assign_items
from forensix.utils import progress
from forensix.utils.files import write_atomically

DEFAULT_CASE_FILE = "case.yaml"
_SIGNATURE_KEY = b"/ByteRange"


def write_case_report(directory: Path, pdf_path: Path, case_path: Path | None = None) -> int:
    """Write the report on `directory` to `pdf_path`, and return the number of items.

    `case_path` is the YAML case file; by default `case.yaml` in `directory`, if there is one.
    """
    if not directory.is_dir():
        raise UsageError(f"{directory} is not a report directory of `forensix analyze --out`")
    if pdf_path.exists() and not _is_unsigned_case_report(pdf_path):
        raise UsageError(f"{pdf_path} would be overwritten; move it, or change --pdf")
    if case_path or (directory / DEFAULT_CASE_FILE).exists():
        case = read_case_file(case_path or directory / DEFAULT_CASE_FILE)
    else:
        case = CaseFile()
        progress.emit_warning("without --case, the report has no request, custody notes or opinion")
    stored = [
        StoredReport(
            source.path, source.report, locate_evidence(source.report, directory.resolve())
        )
        for source in read_reports([directory])
    ]
    reports = {
        each.path.with_suffix(".html").name: rebase_report(
            each.report, get_base_directory(each.report, directory), directory
        )
        for each in stored
    }
    rows = build_rows(directory.resolve(), stored, {})
    items = assign_items(case.items, [reports[row.page] for row in rows])
    content = build_content(case, items, [rows[i.index] for i in items], directory.resolve().name)
    write_atomically(pdf_path, render_pdf(content))
    return len(items)


def _is_unsigned_case_report(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content[:4] == b"%PDF" and KEYWORD.encode() in content and _SIGNATURE_KEY not in content
