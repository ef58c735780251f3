"""The paths in a report: of the evidence, of models, and of the files that settings name.

A stored report holds them relative to its directory, so that it discloses no absolute path and
survives a move of the case directory. A printed report holds them relative to the working
directory.
"""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import msgspec
from msgspec.structs import replace

from forensix.results import Report, Result
from forensix.utils.files import get_cache_directory
from forensix.utils.serialization import convert_to_json_types

type PathConverter = Callable[[str], str]


def resolve_location(path: str | Path) -> Path:
    """Return the absolute path, with symbolic links resolved in all but the last component."""
    return Path(os.path.realpath(Path(path).parent), Path(path).name)


def rebase_path(path: str | Path, old_base: Path, new_base: Path) -> str:
    """Return `path`, which is absolute or relative to `old_base`, relative to `new_base`."""
    return os.path.relpath(resolve_location(old_base / path), new_base.resolve())


def set_evidence_path(report: Report, path: str) -> Report:
    """Return the report with `file.path`, and `file.uri` if it has one, naming `path`."""
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))
    return replace(report, file=replace(report.file, path=path, uri=report.file.uri and uri))


def get_base_directory(report: Report, report_directory: Path) -> Path:
    """Return the directory that the report's relative paths start from."""
    return report_directory if report.written else Path.cwd()


def locate_evidence(report: Report, report_directory: Path) -> Path:
    """Return the evidence's recorded location; of several readings, one where the size matches."""
    uri, path = report.file.uri or "", report.file.path
    base = get_base_directory(report, report_directory)
    if uri and not uri.startswith("file:"):
        return resolve_location(base / unquote(uri, errors="surrogateescape"))
    # An absolute URI, as version 0.1.0 stored it, is outdated in a copy of the case directory.
    recorded = Path.from_uri(uri) if uri else base / path
    candidates = [report_directory.parent / path, recorded, base / _restore_raw_bytes(path)]
    matches = (p for p in candidates if p.is_file() and p.stat().st_size == report.file.bytes)
    return resolve_location(next(matches, recorded))


def rebase_report(report: Report, old_base: Path, new_base: Path) -> Report:
    """Return the report with the paths of models and inputs relative to `new_base`."""

    def convert_path(path: str) -> str:
        return rebase_path(os.path.expanduser(path), old_base, new_base)  # noqa: PTH111

    # Only error messages may name these; elsewhere such text would come from the evidence.
    roots = (get_cache_directory(), os.environ.get("FORENSIX_DOWNLOADS"), Path.home(), old_base)
    paths = [*roots, Path.cwd() / report.file.path] if report.failed else []
    replacements = {str(path): convert_path(str(path)) for path in paths if path}
    results = {
        name: replace(result, summary=_replace_paths(result.summary, replacements))
        if result.status == "error"
        else result
        for name, result in convert_paths(report, convert_path).results.items()
    }
    return replace(report, results=results, error=_replace_paths(report.error, replacements))


def convert_paths(report: Report, convert_path: PathConverter) -> Report:
    """Apply `convert_path` to each model directory, path setting and input file of each result."""
    results = {name: _convert_result(r, convert_path) for name, r in report.results.items()}
    return replace(report, results=results)


def _convert_result(result: Result, convert_path: PathConverter) -> Result:
    run = result.run
    if run is None:
        return result
    input_paths = {path for name in run.inputs for path in (Path(name), *Path(name).parents)}

    def convert_setting(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert_setting, value))
        if not (isinstance(value, str) and value):
            return value
        path = Path(os.path.expanduser(value))  # noqa: PTH111 (which never raises)
        return convert_path(value) if path in input_paths or path.is_absolute() else value

    inputs = {name: convert_path(name) for name in run.inputs}
    if inputs:
        fields = _replace_paths(convert_to_json_types(replace(result, run=None)), inputs)
        result = msgspec.convert(fields, Result)
    model = run.model
    if model and model.folder:
        model = replace(model, folder=convert_path(model.folder))
    run = replace(
        run,
        model=model,
        settings={key: convert_setting(value) for key, value in run.settings.items()},
        inputs={inputs[name]: sha256 for name, sha256 in run.inputs.items()},
    )
    return replace(result, run=run)


def _replace_paths[T](value: T, replacements: Mapping[str, str]) -> T:
    """Replace whole paths in all strings of a JSON value. A bare file name stays as it is."""
    paths = sorted((path for path in replacements if os.sep in path.rstrip(os.sep)), key=len)
    if not paths:
        return value
    pattern = re.compile(rf"(?<![\w./-])({'|'.join(map(re.escape, paths[::-1]))})(?![\w-])")

    def convert_value(item: Any) -> Any:
        match item:
            case str():
                return pattern.sub(lambda match: replacements[match[0]], item)
            case list():
                return list(map(convert_value, item))
            case dict():
                return {convert_value(key): convert_value(each) for key, each in item.items()}
        return item

    converted: T = convert_value(value)
    return converted


def _restore_raw_bytes(path: str) -> str:
    r"""Undo the `\xe9` escapes by which JSON shows bytes that are not UTF-8."""
    return re.sub(r"\\x([89a-f][0-9a-f])", lambda match: chr(0xDC00 + int(match[1], 16)), path)
