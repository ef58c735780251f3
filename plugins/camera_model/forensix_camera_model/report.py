"""The evidence behind a result, as tables."""

from forensix.results import Result
from forensix.sections import Section, Table


def build_sections(result: Result) -> list[Section]:
    claims = [[c["source"], c["make"], c["model"]] for c in result.details.get("claims", [])]
    content = result.details.get("content", {"cameras": {}, "streams": {}})
    cameras = [
        [
            name,
            _format_percent(probability),
            *(_format_percent(each[name]) for each in content["streams"].values()),
        ]
        for name, probability in content["cameras"].items()
    ]
    sensor = [[name, c["lens"], c["exposure"]] for name, c in content.get("sensor", {}).items()]
    candidates = [
        [c["name"], _format_percent(c["container"]), _format_percent(c["stream"])]
        for c in result.details.get("structure_candidates", result.details.get("candidates", []))
    ]
    differences = [
        [aspect, ", ".join(file_values), ", ".join(reference_values)]
        for aspect, (file_values, reference_values) in result.exhibits.get(
            "differences", {}
        ).items()
    ]
    tables = (
        Table(
            "If the video is from a reference camera",
            ["Camera", "Probability", *(f"By {stream} alone" for stream in content["streams"])],
            cameras,
        ),
        Table("Sensor metadata", ["Camera", "Lens constant", "Exposure times"], sensor),
        Table("What the tags claim", ["Source", "Make", "Model"], claims),
        Table("Similarity to reference files", ["Maker", "Container", "Stream"], candidates),
        Table(
            "How the container differs from the closest camera reference",
            ["Aspect", "Only in this file", "Only in the reference"],
            differences,
        ),
    )
    return [table for table in tables if table.rows]


def _format_percent(similarity: float | None) -> str:
    return "not compared" if similarity is None else f"{similarity:.0%}"
