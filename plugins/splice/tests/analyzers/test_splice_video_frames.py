"""Removed, frozen and repeated video frames."""

import numpy as np
import pytest
from scipy.ndimage import zoom
from splice_media import FPS, analyze_file, list_kinds, make_scene, write_video

from forensix.sections import Pictures, Series
from forensix.testing import remux
from forensix_splice.analyzers.video_frames.inference import list_traces


@pytest.fixture(scope="module")
def scene():
    return make_scene(125)


@pytest.fixture(scope="module")
def long_scene():
    return make_scene(300)


@pytest.mark.parametrize(
    ("order", "kind", "span"),
    [
        ([*range(50), *range(63, 125)], "frame_jump", (1.96, 2)),
        ([*range(50), *[50] * 25, *range(75, 125)], "frozen_frames", (2, 3)),
        ([*range(50), *[50] * 25, *range(50, 100)], "frozen_frames", (2, 3)),
        ([*range(50), *range(25, 100)], "frame_loop", (2, 3)),
    ],
    ids=["removal", "freeze over frames", "inserted freeze", "loop"],
)
def test_an_edit_is_located_once(scene, tmp_path, order, kind, span):
    result = analyze_file(write_video(tmp_path / "a.mp4", [scene[index] for index in order]))
    assert result.verdict == "edited"
    assert list_kinds(result) == [kind]
    assert result.findings[0].span == pytest.approx(span, abs=0.13)


@pytest.mark.parametrize(
    "order",
    [
        range(125),
        [index * 5 // 6 for index in range(150)],
        [index // 8 * 8 for index in range(125)],
        [index - index % 25 if index % 25 < 14 else index for index in range(125)],
        [*range(50), 49, 49, 49, *range(53, 125)],
    ],
    ids=["untouched", "25 to 30 fps", "3 fps", "stalling call", "three frames lost in capture"],
)
def test_conversions_and_stalls_are_no_edit(scene, tmp_path, order):
    result = analyze_file(write_video(tmp_path / "a.mp4", [scene[index] for index in order]))
    assert result.status == "inconclusive"
    assert list_kinds(result) == []


def test_a_static_scene_is_no_freeze(tmp_path):
    result = analyze_file(write_video(tmp_path / "a.mp4", make_scene(75, speed=0), g="12"))
    assert result.status == "inconclusive"


def test_a_shot_cut_is_a_remark(scene, tmp_path):
    result = analyze_file(write_video(tmp_path / "a.mp4", scene[:50] + make_scene(50, seed=1)))
    assert result.status == "inconclusive"
    assert list_kinds(result, "remark") == ["shot_cut"]


def test_a_light_switched_on_is_no_jump(scene, tmp_path):
    lit = [frame.copy() for frame in scene[50:100]]
    for frame in lit:
        frame[:, :40] = frame[:, :40] // 4 + 190
    assert analyze_file(write_video(tmp_path / "a.mp4", scene[:50] + lit)).status == "inconclusive"


def test_a_stabiliser_s_jolt_in_fine_texture_is_no_jump(tmp_path):
    detail = np.random.default_rng(0).normal(0, 25, (36, 64)).repeat(2, 0).repeat(2, 1)[..., None]
    frames = [
        (frame + np.roll(detail, index >= 25, axis=1)).clip(0, 255).astype(np.uint8)
        for index, frame in enumerate(make_scene(50, speed=0.2))
    ]
    result = analyze_file(write_video(tmp_path / "a.mp4", frames))
    assert result.status == "inconclusive"


def test_a_gap_that_the_timestamps_show_is_no_jump(scene, tmp_path):
    whole = write_video(tmp_path / "whole.mp4", scene, g="25", bf="0", sc_threshold="0")
    path = remux(whole, tmp_path / "a.mkv", keep=lambda p: not 2 <= p.pts * p.time_base < 3)
    result = analyze_file(path)
    assert result.details["video_frames"] == 100
    assert "frame_jump" not in list_kinds(result)


def test_a_stream_without_timestamps_is_examined(scene, tmp_path):
    result = analyze_file(write_video(tmp_path / "a.h264", scene[:50] + scene[70:]))
    assert list_kinds(result) == ["frame_jump"]
    assert result.findings[0].end == pytest.approx(50 / FPS, abs=0.05)


def test_the_report_plots_frames_and_shows_both_sides(scene, tmp_path):
    result = analyze_file(write_video(tmp_path / "a.mp4", scene[:50] + scene[70:], bf="0"))
    sizes = next(section for section in result.sections if isinstance(section, Series))
    assert list(sizes.lines) == ["I-frames", "P-frames"]
    assert np.count_nonzero(np.sum(list(sizes.lines.values()), axis=0)) == 105
    assert sizes.marks == [1.96]
    (shown,) = (section for section in result.sections if isinstance(section, Pictures))
    assert [each.caption for each in shown.pictures] == ["Before, 1.96 s", "After, 2.00 s"]


def test_a_switch_of_lens_is_no_jump(scene, tmp_path):
    zoomed = [np.asarray(zoom(frame, (1.06, 1.06, 1), order=1))[2:74, 4:132] for frame in scene]
    result = analyze_file(write_video(tmp_path / "a.mp4", scene[:50] + zoomed[50:100]))
    assert result.status == "inconclusive"


def test_a_shot_cut_between_black_bars_is_a_remark(scene, tmp_path):
    frames = np.pad(scene[:50] + make_scene(50, seed=1), ((0, 0), (0, 0), (64, 64), (0, 0)))
    result = analyze_file(write_video(tmp_path / "a.mp4", frames))
    assert result.status == "inconclusive"
    assert list_kinds(result, "remark") == ["shot_cut"]


def test_a_title_card_is_no_freeze(scene, tmp_path):
    frames = scene[:50] + 25 * make_scene(1, seed=1) + scene[75:]
    assert analyze_file(write_video(tmp_path / "a.mp4", frames)).status == "inconclusive"


@pytest.mark.parametrize(
    ("order", "kind"),
    [
        ([*range(50), *[50] * 25, *range(50, 100)], "frozen_frames"),
        ([*range(50), *range(25, 100)], "frame_loop"),
    ],
    ids=["freeze", "loop"],
)
def test_a_trace_in_graphics_stays_weak(scene, tmp_path, order, kind):
    frames = np.pad(scene, ((0, 0), (0, 0), (0, 96), (0, 0)), constant_values=200)
    result = analyze_file(write_video(tmp_path / "a.mp4", frames[order]))
    assert result.status == "inconclusive"
    (finding,) = (each for each in result.findings if each.kind == kind)
    assert finding.weak
    assert "flat areas" in finding.text


def build_features(freezes=(), loops=(), key_frame_index=0):
    types = np.where(np.arange(250) == key_frame_index, ord("I"), ord("P"))
    times = np.arange(250) / FPS
    return {"jumps": [], "freezes": freezes, "loops": loops, "times": times, "types": types}


@pytest.mark.parametrize(
    ("key_frame_index", "edge_contrast", "count"), [(49, 20, 0), (0, 20, 1), (49, 200, 1)]
)
def test_noise_that_vanishes_after_a_key_frame_is_no_freeze(key_frame_index, edge_contrast, count):
    freeze = {"numbers": [50, 75], "times": [2.0, 3.0], "level": 0.01, "flatness": 0}
    freeze |= {"edge_contrast": edge_contrast, "calm_contrast": 20, "entry_suddenness": 1}
    assert len(list_traces(build_features([freeze], key_frame_index=key_frame_index))) == count


@pytest.mark.parametrize(("match_count", "sharpness", "count"), [(1, 2, 1), (20, 2, 0), (20, 6, 1)])
def test_among_many_matches_only_a_sharp_one_is_a_loop(match_count, sharpness, count):
    loop = {"numbers": [25, 50], "times": [1.0, 2.0], "duration": 1.0, "flatness": 0}
    loop |= {"cosine": 0.94, "sharpness": sharpness, "seam_ratio": 3}
    assert len(list_traces(build_features(loops=[loop] * match_count))) == count


def test_a_smooth_sky_is_no_graphics(scene, tmp_path):
    frames = np.array(scene)
    frames[:, :28] = np.linspace(150, 220, 28)[:, None, None]
    result = analyze_file(write_video(tmp_path / "a.mp4", frames[[*range(50), *range(25, 100)]]))
    assert list_kinds(result) == ["frame_loop"]


@pytest.mark.slow
@pytest.mark.parametrize("index", [255, 256, 257])
def test_a_removal_where_two_windows_meet_is_reported_once(long_scene, tmp_path, index):
    frames = long_scene[:index] + long_scene[index + 20 :]
    result = analyze_file(write_video(tmp_path / "a.mp4", frames))
    assert list_kinds(result) == ["frame_jump"]
    assert result.findings[0].end == pytest.approx(index / FPS)
