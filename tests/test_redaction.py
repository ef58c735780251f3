"""Private metadata stays out of reports unless the user asks for it."""

import json

import pytest
from click.testing import CliRunner
from forensix_cli.cli import main
from test_pipeline import COPY_TAGS

from forensix.pipeline import Pipeline
from forensix.testing import mains_hum, moving_pattern, write_media

SECRET = "my neighbour Ada"
GRAPH = json.dumps({"3": {"class_type": "KSampler", "inputs": {"text": SECRET}}})
PROMPT_TAGS = [
    ("prompt", GRAPH),
    ("workflow", json.dumps({"last_node_id": 3, "pos": [12.34567, 45.6789], "title": SECRET})),
    ("comment", json.dumps({"graph": GRAPH})),
    ("comment", json.dumps({"seed": 1, "negative_prompt": SECRET})),
    ("comment", f"Prompt: {SECRET}"),
    ("comment", f"{SECRET}\nSteps: 20, Sampler: Euler a"),
    ("description", f"{SECRET} --ar 16:9 Job ID: 0a1b2c3d-0000-4000-8000-000000000000"),
    ("parameters", SECRET),
    ("xmp", f"<Iptc4xmpExt:AIPromptInformation>{SECRET}</Iptc4xmpExt:AIPromptInformation>"),
]


def write_tagged_audio(directory, tags):
    return write_media(directory / "memo.mka", sound=mains_hum(1), audio_codec="flac", tags=tags)


@pytest.mark.parametrize(("key", "value"), PROMPT_TAGS)
def test_prompt_is_withheld_by_default(install, tmp_path, key, value):
    install("tags", COPY_TAGS)
    path = write_tagged_audio(tmp_path, {key: value, "title": "A prompt reply"})
    for settings in {}, {"include_location": True}:
        report = Pipeline(["tags"], settings=settings).analyze(path, full=True)
        assert report.results["tags"].status == "inconclusive"
        assert SECRET not in report.to_json(sections=True) + report.to_html()
        assert [observation.kind for observation in report.observations] == ["prompt"]
        assert report.media.tags["title"] == "A prompt reply"

    report = Pipeline(["tags"], settings={"include_prompts": True}).analyze(path)
    assert value in report.media.tags.values()
    assert report.observations == []


@pytest.mark.parametrize("key", ["prompt", "location"])
def test_withheld_tag_cannot_change_a_status(install, tmp_path, key):
    install("tags", COPY_TAGS)
    report = Pipeline(["tags"]).analyze(write_tagged_audio(tmp_path, {key: "inconclusive"}))
    assert report.results["tags"].status == "inconclusive"
    assert "inconclusive" not in report.media.tags.values()


def test_provenance_names_the_generator_of_a_withheld_workflow(tmp_path):
    path = write_media(tmp_path / "a.mkv", frames=moving_pattern(5), tags={"prompt": GRAPH})
    report = Pipeline(["provenance"]).analyze(path, full=True)
    assert report.results["provenance"].verdict == "generated"
    assert "ComfyUI" in report.results["provenance"].summary
    assert SECRET not in report.to_json(sections=True)


@pytest.mark.slow
def test_retained_result_is_redacted_and_verified(install, tmp_path):
    install("tags", COPY_TAGS)
    install("level")
    analyze = ["analyze", str(write_tagged_audio(tmp_path, {"prompt": GRAPH}))]
    directory = tmp_path / "reports"
    for options, is_shown in [("tags --set include_prompts=true", True), ("level", False)]:
        CliRunner().invoke(main, [*analyze, "--out", directory, "--plugins", *options.split()])
        (report_path,) = directory.glob("*.json")
        assert (SECRET in report_path.read_text()) == is_shown
        assert CliRunner().invoke(main, ["verify", str(directory)]).exit_code == 0
