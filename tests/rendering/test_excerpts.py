from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from forensix_cli.cli import main
from odd_files import merge_tracks

from forensix.media import FrameNeed, Media, Needs, read_audio, read_media
from forensix.rendering.excerpts import write_finding_excerpts
from forensix.results import Finding, Result
from forensix.testing import copy_with_edit_list, cut, mains_hum, remux, write_media


def run_extract(*arguments):
    return CliRunner().invoke(main, ["extract", *map(str, arguments)], catch_exceptions=False)


def test_key_frames_are_upright_and_of_full_size(clip, tmp_path):
    rotated = remux(clip, tmp_path / "rotated.mp4", rotation=90)
    result = run_extract(rotated, "--keyframes", "--out", tmp_path / "frames")
    paths = list(map(Path, result.stdout.splitlines()))
    assert paths == sorted((tmp_path / "frames").iterdir())
    assert {f"00m0{second}.000s" for second in range(4)} <= {path.stem[-10:] for path in paths}
    assert (Media(paths[0]).video.width, Media(paths[0]).video.height) == (120, 160)
    paths[0].write_text("annotated")
    run_extract(rotated, "--keyframes", "--out", tmp_path / "frames")
    assert paths[0].read_text() == "annotated"


def test_each_video_track_has_its_own_frames(tmp_path):
    sources = [
        write_media(tmp_path / f"{width}.mp4", frames=np.zeros((2, 48, width, 3), np.uint8))
        for width in (64, 96)
    ]
    options = [merge_tracks(tmp_path / "both.mov", *sources), "--keyframes", "--out", tmp_path]
    for index, width in enumerate((64, 96)):
        paths = run_extract(*options, "--set", f"video_track={index}").stdout.splitlines()
        assert {Media(path).video.width for path in paths} == {width}


def test_an_excerpt_has_the_finding_in_its_middle_with_audio_in_sync(build_report, tmp_path):
    times = np.arange(12 * 8000) / 8000
    beep = np.sin(2 * np.pi * 440 * times) * ((times >= 7) & (times < 7.1)) / 2
    frames = (np.full((48, 64, 3), 255 * (index == 70), np.uint8) for index in range(120))
    media = Media(write_media(tmp_path / "a.mp4", sound=beep, frames=frames, fps=10))
    findings = [Finding("flash", "", 7, 7), Finding("note", "", 1, 2, "remark"), Finding("all", "")]
    report = build_report("a.mp4", x=Result(status="inconclusive", summary="", findings=findings))
    (path,) = write_finding_excerpts(media, report, tmp_path / "excerpts")
    assert path.name.endswith("-00m05.000s-x-flash.mp4")
    frames = read_media(Media(path), Needs(FrameNeed()), list)
    assert len(frames) == 40
    assert [frame.time for frame in frames if frame.luma().mean() > 128] == [pytest.approx(2)]
    audio = read_audio(path)
    onset = audio.start + np.argmax(abs(audio.samples[0]) > 0.25) / audio.rate
    assert onset == pytest.approx(2, abs=0.01)


@pytest.mark.slow
def test_the_excerpt_of_a_recording_holds_its_samples(tmp_path):
    path = write_media(tmp_path / "a.wav", sound=cut(mains_hum(24), 8000, 12.4, 15.7131))
    result = run_extract(path, "--findings", "--plugins", "enf", "--out", tmp_path / "excerpts")
    (excerpt_path,) = map(Path, result.stdout.splitlines())
    start = float(excerpt_path.name.split("-")[2].removeprefix("00m").removesuffix("s"))
    assert start == pytest.approx(10.3, abs=0.3)
    assert read_audio(excerpt_path).samples.tobytes() in read_audio(path).samples.tobytes()


def test_hidden_frames_are_recovered(clip, tmp_path):
    edited = copy_with_edit_list(clip, tmp_path / "edited.mp4", [(0, 1), (2, 4)])
    result = run_extract(edited, "--hidden", "--out", tmp_path / "hidden")
    assert sum(line.endswith(".png") for line in result.stdout.splitlines()) == 25


@pytest.mark.parametrize(
    ("options", "exit_code", "cause"), [([], 2, "--keyframes"), (["--keyframes"], 1, "no video")]
)
def test_an_impossible_request_is_explained(tmp_path, options, exit_code, cause):
    path = write_media(tmp_path / "a.wav", sound=mains_hum(0.1))
    result = run_extract(path, *options, "--out", tmp_path / "out")
    assert result.exit_code == exit_code
    assert cause in result.stderr
