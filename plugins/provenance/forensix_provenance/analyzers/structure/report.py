"""Tabulate the evidence of each layer."""

from collections.abc import Iterator
from itertools import islice

from forensix.results import Result
from forensix.sections import Section, Table, Text
from forensix.signature import Layer, compute_differences
from forensix_provenance.analyzers.structure.decision import Assessment
from forensix_provenance.analyzers.structure.inference import LAYERS, MAX_CANDIDATES

_MAX_LISTED_VALUES = 4


def build_sections(result: Result) -> list[Section]:
    assessment = result.exhibits["structure"]
    return [section for layer in LAYERS for section in _build_layer_sections(assessment, layer)]


def _build_layer_sections(assessment: Assessment, layer: Layer) -> Iterator[Section]:
    view_scores, title = assessment.scores[layer], layer.capitalize()
    if not view_scores.ranking:
        yield Text(title, f"There is no {layer} to compare.")
        return
    rows = [
        [
            name,
            f"{probability:.0%}",
            f"{view_scores.get_similarity(name):.2f}",
            view_scores.mark.text if view_scores.mark and view_scores.mark.name == name else "",
        ]
        for name, probability in islice(view_scores.probabilities.items(), MAX_CANDIDATES)
    ]
    yield Table(title, ["Class", "Probability", "Similarity", "Mark"], rows)
    name = next(name for name in view_scores.probabilities if name in view_scores.ranking)
    file_traits = assessment.evidence.signature.get_traits(layer)
    reference_traits = view_scores.ranking[name].closest.signature.get_traits(layer)
    if rows := [
        [aspect, *map(_format_values, sides)]
        for aspect, sides in compute_differences(file_traits, reference_traits).items()
    ]:
        columns = ["Aspect", "Only this file", "Only the reference"]
        yield Table(f"{title}: differences from the closest {name} reference", columns, rows)


def _format_values(values: list[str]) -> str:
    omitted_count = len(values) - _MAX_LISTED_VALUES
    return ", ".join(values[:_MAX_LISTED_VALUES]) + (
        f" and {omitted_count} more" if omitted_count > 0 else ""
    )
