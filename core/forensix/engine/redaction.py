"""Removes private metadata from a report: the recording's location, and a generator's prompts."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from forensix.results import Finding, Report
from forensix.utils.serialization import convert_to_json_types

# Tag names, and field names inside a value that embeds a document (XMP, JSON, iXML).
_LOCATION_FIELD = r"gps|latitude|longitude|coordinate|geo_?(?:tag|loc|data)|iso6709"
_LOCATION_KEY = re.compile(
    rf"{_LOCATION_FIELD}|(?<!al)location|(?<![a-z])(?:xyz|loci|lat|lon|lng)(?![a-z])", re.IGNORECASE
)
_LOCATION_VALUE = re.compile(
    rf"""
    (?:{_LOCATION_FIELD}|\b(?:lat|lon|lng)\b)\w*\W{{1,4}}\d
    | [+-]\d{{1,6}}\.\d{{2,}}[+-]\d{{1,7}}\.\d{{2,}}  # ISO 6709
    | (?<![\d.])\d{{1,2}}\.\d{{4,}}\s?°?\s?[NS]?(?:,\s*|\s+)[+-]?\d{{1,3}}\.\d{{4,}}  # decimal
    | \d\s?°[\d\s.'"′″]+[NS]\b  # degrees, minutes and seconds
    """,  # noqa: RUF001
    re.IGNORECASE | re.VERBOSE,
)
_NODE_GRAPH = re.compile(r'"(?:class_type|last_node_id|widgets_values)\\*"')  # ComfyUI's JSON
_PROMPT_KEY = re.compile(r"prompt|workflow|^parameters$|^invokeai", re.IGNORECASE)
_PROMPT_VALUE = re.compile(
    rf"""
    {_NODE_GRAPH.pattern}
    | prompt\w{{0,20}}\\{{0,4}}["']?\ ?[:=>]  # a field in JSON, XML or plain text
    | Steps:\ \d+,\ Sampler:  # Stable Diffusion's parameters, which follow the prompt
    | Job\ ID:\ [0-9a-f]{{8}}-  # Midjourney's description, likewise
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A shorter tag value, such as an accuracy, also occurs by chance; so does a lowercase word, which
# may be a status or a verdict.
_IDENTIFYING_VALUE = re.compile(r"(?![0-9]*[a-z_][a-z0-9_]*\Z).{7}", re.DOTALL)


def withhold_location(report: Report) -> Report:
    """Replace the tags that hold a location, and every copy of their values in the results."""
    text = "The metadata holds a location, which is withheld. `include_location=true` shows it."
    return _withhold_tags(replace(report, location_withheld=True), is_location, "location", text)


def withhold_prompts(report: Report) -> Report:
    """Replace the tags that hold a generator's prompt or workflow, and every copy of them."""
    text = (
        "The metadata holds a prompt or workflow, which is withheld."
        " `include_prompts=true` shows it."
    )
    return _withhold_tags(report, is_prompt, "prompt", text)


def has_withheld_prompts(report: Report) -> bool:
    return any(observation.kind == "prompt" for observation in report.observations)


def is_location(key: str, value: str) -> bool:
    if _NODE_GRAPH.search(value):  # its nodes' positions on the canvas look like coordinates
        return False
    return bool(value and (_LOCATION_KEY.search(key) or _LOCATION_VALUE.search(value)))


def is_prompt(key: str, value: str) -> bool:
    return bool(value and (_PROMPT_KEY.search(key) or _PROMPT_VALUE.search(value)))


def _withhold_tags(
    report: Report, is_private: Callable[[str, str], bool], kind: str, text: str
) -> Report:
    """Replace each tag for which `is_private(key, value)`, and add an observation of `kind`."""
    if report.media is None:
        return report
    tag_sets = [report.media.tags, *(track.tags for track in report.media.tracks)]
    values = {value for tags in tag_sets for key, value in tags.items() if is_private(key, value)}
    placeholder = f"({kind} withheld)"
    if not (values := values - {placeholder}):
        return report

    def redact_tags(tags: Mapping[str, str]) -> dict[str, str]:
        return {key: placeholder if is_private(key, v) else v for key, v in tags.items()}

    tracks = [replace(track, tags=redact_tags(track.tags)) for track in report.media.tracks]
    media = replace(report.media, tags=redact_tags(report.media.tags), tracks=tracks)
    observations = [*report.observations, Finding(kind, text, role="remark")]
    fields = convert_to_json_types(replace(report, media=media, observations=observations))
    identifying = [convert_to_json_types(v) for v in values if _IDENTIFYING_VALUE.match(v)]
    identifying.sort(key=len, reverse=True)
    for key in "results", "combined", "observations", "media":  # not the file's own path
        fields[key] = _replace_values(fields[key], identifying, placeholder)
    return msgspec.convert(fields, Report)


def _replace_values(node: Any, values: Collection[str], placeholder: str) -> Any:
    """Replace each of `values` in every string of the JSON document `node`."""
    match node:
        case str():
            for value in values:
                node = node.replace(value, placeholder)
            return node
        case list():
            return [_replace_values(item, values, placeholder) for item in node]
        case dict():
            return {key: _replace_values(item, values, placeholder) for key, item in node.items()}
    return node
