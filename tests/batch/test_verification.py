import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from forensix_cli.cli import main

from forensix.testing import mains_hum, write_media

REFERENCE_SETTING = """
from forensix.settings import InputPath

class Loudness(Settings, frozen=True):
    threshold: float = 0.5
    reference: InputPath | None = None
"""


def run_command(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def case(install, dataset, tmp_path):
    """A directory with a recording, a trained model and the report that the model gives."""
    install("sound")
    install("level")
    case = tmp_path / "case"
    assert run_command("train", "sound", dataset, "--out", case / "lab").exit_code == 0
    shutil.copy(dataset / "loud/room0/take.wav", case / "take.wav")
    options = ["--model", f"sound={case}/lab", "--set", "level.threshold=2", "--set", "item=007"]
    options += ["--plugins", "sound,level", "--out", case / "out"]
    assert run_command("analyze", case / "take.wav", *options).exit_code == 0
    return case


def edit_report(case, change_report):
    (path,) = case.glob("out/*.json")
    report = json.loads(path.read_text())
    change_report(report)
    path.write_text(json.dumps(report, indent=2))


def test_a_moved_case_directory_is_verified(case, tmp_path):
    result = run_command("verify", case.rename(tmp_path / "archive") / "out")
    assert result.exit_code == 0
    assert result.stdout.startswith("Verified")


@pytest.mark.slow
def test_moved_evidence_and_models_are_not_differences(case, tmp_path):
    (tmp_path / "archive").mkdir()
    options = []
    for name, advice, option in [
        ("take.wav", "--file PATH", ["--file", tmp_path / "archive"]),
        ("lab", "--model sound=DIR", ["--model", f"sound={tmp_path}/archive/lab"]),
    ]:
        (case / name).rename(tmp_path / "archive" / name)
        result = run_command("verify", case / "out", *options)
        assert result.exit_code == 1
        assert result.stdout.startswith("Not checked")
        assert advice in result.stdout
        options += option
    assert run_command("verify", case / "out", *options).exit_code == 0


@pytest.mark.slow
def test_a_moved_reference_is_not_a_difference(install, tmp_path):
    install("dating", REFERENCE_SETTING)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/grid.csv").write_text("50.0")
    path = write_media(tmp_path / "a.wav", sound=mains_hum(0.2))
    options = ["--plugins", "dating", "--set", f"dating.reference={tmp_path}/logs"]
    run_command("analyze", path, *options, "--out", tmp_path / "out")
    moved = (tmp_path / "logs").rename(tmp_path / "archive")
    assert "--set dating.reference=PATH" in run_command("verify", tmp_path / "out").stdout
    result = run_command("verify", tmp_path / "out", "--set", f"dating.reference={moved}")
    assert result.stdout.startswith("Verified")


def test_a_changed_file_is_named(case):
    (case / "take.wav").write_bytes((case / "take.wav").read_bytes()[:-1] + b"\x7f")
    result = run_command("verify", case / "out")
    assert result.exit_code == 1
    assert "not the file that was analysed" in result.stdout


@pytest.mark.slow
def test_a_changed_report_or_model_is_named(case, dataset):
    edit_report(case, lambda report: report["results"]["sound"].update(verdict="quiet"))
    edit_report(case, lambda report: report["media"]["streams"][0].update(sha256="0" * 64))
    edit_report(case, lambda report: report["versions"].update(numpy="1.0"))
    run_command("train", "sound", dataset, "--out", case / "lab", "--set", "seed=1")
    result = run_command("verify", *case.glob("out/*.json"))
    assert result.exit_code == 1
    assert 'results.sound.verdict: "quiet" in the report, "loud" now' in result.stdout
    assert "media.streams.0.sha256" in result.stdout
    assert "results.sound.run.model.sha256" in result.stdout
    assert "Note: versions.numpy" in result.stdout


@pytest.mark.slow
def test_a_released_report_is_repeated_and_its_version_is_named():
    (path,) = Path(__file__).parent.glob("released_case/reports/cut*.json")
    result = run_command("verify", path)
    assert "Another version of forensix wrote this report" in result.stdout
    assert "This version gives the same statuses and verdicts." in result.stdout
    assert "does not match the JSON" not in result.stdout


def test_a_deleted_result_is_a_difference(case):
    edit_report(case, lambda report: report["results"].pop("level"))
    next(case.glob("out/take*.html")).unlink()
    result = run_command("verify", case / "out")
    assert result.exit_code == 1
    assert "results.level: nothing in the report" in result.stdout


def test_a_changed_page_is_a_difference(case):
    (page,) = case.glob("out/take*.html")
    page.write_text(page.read_text().replace("loud", "quiet"))
    result = run_command("verify", case / "out")
    assert result.exit_code == 1
    assert f"The page {page.name} does not match" in result.stdout


@pytest.mark.slow
def test_a_report_with_retained_results_is_verified(case):
    options = ["--plugins", "level", "--set", "seed=3", "--out", case / "out"]
    run_command("analyze", case / "take.wav", *options)
    result = run_command("verify", case / "out", *case.glob("out/history/*.json"))
    assert result.stdout.count("Verified") == 2, result.stdout


@pytest.mark.slow
def test_printed_reports_and_names_that_are_not_utf8_are_verified(install, tmp_path):
    install("sound")
    path = write_media(tmp_path / "a.wav", sound=mains_hum(0.2))
    path = path.rename(tmp_path / os.fsdecode(b"caf\xe9 %41.wav"))
    (tmp_path / "broken.mp4").write_text("No.")
    arguments = ["analyze", path, tmp_path / "broken.mp4", "--plugins", "sound", "--jobs", 1]
    (tmp_path / "all.jsonl").write_text(run_command(*arguments, "--json").stdout)
    run_command(*arguments, "--out", tmp_path / "out")
    result = run_command("verify", tmp_path / "all.jsonl", tmp_path / "out")
    assert result.stdout.count("Verified") == 4, result.stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "not a report"), ("[1]", "not a forensix report"), ('{"schema": 2}', "format 2")],
)
def test_an_invalid_report_gets_one_line(tmp_path, text, cause):
    (tmp_path / "report.json").write_text(text)
    result = run_command("verify", tmp_path / "report.json")
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert cause in line


@pytest.mark.slow
def test_parallel_verification_keeps_the_order_of_the_reports(install, tmp_path, monkeypatch):
    install("level")
    monkeypatch.setenv("FORENSIX_THREADS", "2")
    paths = [write_media(tmp_path / f"{n}.wav", sound=mains_hum(0.5, seed=n)) for n in range(3)]
    run_command("analyze", *paths, "--plugins", "level", "--out", tmp_path / "out")
    write_media(paths[1], sound=mains_hum(0.5, seed=9))
    result = run_command("verify", tmp_path / "out")
    labels = [line.split(":")[0] for line in result.stdout.splitlines() if line[0] != " "]
    assert labels == ["Verified", "Different", "Verified"]
    assert result.exit_code == 1
