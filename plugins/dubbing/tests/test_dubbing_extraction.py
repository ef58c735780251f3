"""Faces and speech are found in media as people save it."""

from fractions import Fraction
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from talkers import SAMPLE_RATE_HZ, render_frames, write_clip

from forensix.testing import mains_hum, moving_pattern, remux, write_media
from forensix_dubbing.features.faces.networks import FaceMesh
from forensix_dubbing.features.faces.regions import Region
from forensix_dubbing.features.pretrained import DOWNLOADS


def test_cut_starts_a_new_track(analyze_clip, talker):
    frames = talker.frames[:100] + [frame // 2 for frame in talker.frames[100:]]
    result = analyze_clip(frames, talker.audio)
    assert result.verdict == "matched"
    assert result.details["cuts"] == [4.0]
    assert len(result.details["faces"]) == 2


def test_moving_head_is_tracked_with_few_mesh_fits(analyze_clip, talker, monkeypatch):
    fit_landmarks = Mock(wraps=FaceMesh.fit_landmarks)
    monkeypatch.setattr(FaceMesh, "fit_landmarks", lambda *arguments: fit_landmarks(*arguments))
    shifts = np.rint(25 * np.sin(np.arange(200) / 8)).astype(int)
    frames = [
        np.roll(frame, shift, axis=1) for frame, shift in zip(talker.frames, shifts, strict=True)
    ]
    result = analyze_clip(frames, talker.audio)
    assert result.verdict == "matched"
    assert len(result.details["faces"]) == 1
    assert fit_landmarks.call_count < len(frames) / 2


@pytest.mark.parametrize(("x", "y"), [(120, 100), (5, 230), (-200, 500)])
def test_crop_of_a_rotated_view_equals_a_warp_of_the_whole_plane(talker, x, y):
    plane, region = np.rot90(talker.frames[0][..., 0]), Region(x, y, 48, 0.4)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpAffine(plane.copy(), region.compute_matrix(48), (48, 48), flags=flags)
    assert cv2.absdiff(region.crop_plane(plane, 48), expected).max() <= 1


@pytest.mark.slow
def test_small_face_is_found(analyze_clip, talker):
    padding = (100, 500), (900, 260), (0, 0)
    frames = (np.pad(f[::2, ::2], padding, "edge") for f in render_frames(talker.articulation, 15))
    assert analyze_clip(frames, talker.audio, fps=15).verdict == "matched"


@pytest.mark.slow
def test_60_fps_and_an_inverted_channel(analyze_clip, talker):
    fps = Fraction(60000, 1001)
    frames = render_frames(talker.articulation, float(fps))
    result = analyze_clip(frames, np.array([talker.audio, -talker.audio]), fps=fps)
    assert result.verdict == "matched"


@pytest.mark.slow
@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_rotated_phone_video(analyze_file, talker, tmp_path, quarter_turns):
    frames = (np.rot90(frame, -quarter_turns) for frame in talker.frames)
    stored = write_clip(tmp_path / "stored.mp4", frames, talker.audio)
    rotated = remux(stored, tmp_path / "phone.mp4", rotation=90 * quarter_turns)
    assert analyze_file(rotated).verdict == "matched"


def test_audio_gap_is_not_dubbing(analyze_file, genuine_clip, tmp_path):
    def is_outside_gap(packet):
        return packet.stream.type == "video" or not 3 < packet.pts * packet.time_base < 3.6

    result = analyze_file(remux(genuine_clip, tmp_path / "gap.mkv", keep=is_outside_gap))
    assert result.verdict == "matched"
    assert result.findings == []


def test_missing_evidence_is_named(analyze_file, analyze_clip, talker, tmp_path):
    audio_file = write_media(tmp_path / "a.wav", sound=talker.audio, rate=SAMPLE_RATE_HZ)
    results = {
        "no face": analyze_clip(moving_pattern(100), talker.audio),
        "No speech": analyze_clip(talker.frames, mains_hum(8, SAMPLE_RATE_HZ)),
        "no sound": analyze_clip(talker.frames, None),
        "no moving picture": analyze_file(audio_file),
    }
    for expected_text, result in results.items():
        assert result.status == "not_applicable"
        assert expected_text in result.summary


@pytest.mark.slow
def test_missing_networks_name_the_command(cli, genuine_clip, tmp_path, monkeypatch):
    for download in DOWNLOADS:
        (tmp_path / download.name).symlink_to(download.find())
    monkeypatch.setenv("FORENSIX_DOWNLOADS", str(tmp_path / "empty"))
    command = "analyze", genuine_clip, "--plugins", "dubbing"
    process = cli(*command)
    assert process.returncode == 1
    assert not (tmp_path / "empty").exists()
    assert "`forensix models fetch`" in " ".join(process.stdout.split())
    assert cli("models", "fetch", "--out", tmp_path).returncode == 0
    process = cli(*command, "--set", f"dubbing.pretrained={tmp_path}")
    assert process.returncode == 0
    assert process.stderr == ""
    assert "dubbing: matched" in process.stdout


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".mkv", ".ts", ".flv"])
def test_remuxing_keeps_the_verdict_and_the_offset(analyze_file, genuine_clip, tmp_path, suffix):
    expected = analyze_file(genuine_clip)
    result = analyze_file(remux(genuine_clip, tmp_path / f"a{suffix}"))
    assert result.verdict == "matched"
    assert result.findings == expected.findings
    assert result.details["offset_ms"] == pytest.approx(expected.details["offset_ms"], abs=20)


def test_corrupt_frames_are_not_dubbing(analyze_file, genuine_clip, tmp_path):
    def corrupt_packet(packet):
        if packet.stream.type == "video" and 2 < packet.pts * packet.time_base < 6:
            packet.update(bytes(packet)[:8].ljust(packet.size, b"\x55"))
        return True

    result = analyze_file(remux(genuine_clip, tmp_path / "a.mp4", keep=corrupt_packet))
    assert result.status == "inconclusive"


@pytest.mark.slow
def test_timestamp_restart_keeps_both_parts_in_sync(analyze_file, genuine_clip, tmp_path):
    part = remux(genuine_clip, tmp_path / "part.ts").read_bytes()
    (tmp_path / "joined.ts").write_bytes(2 * part)
    result = analyze_file(tmp_path / "joined.ts")
    assert result.verdict == "matched"
    assert [face["start"] for face in result.details["faces"]] == pytest.approx([0, 8], abs=0.3)
