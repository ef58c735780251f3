import json
import shutil

import cv2
import numpy as np
import pytest

from forensix.comparison import compare_files, compare_with_references, grouping
from forensix.comparison.fingerprint import compute_fingerprint, decode_fingerprint
from forensix.errors import MediaError, UsageError
from forensix.media import Media
from forensix.testing import remux, write_media
from forensix.utils.files import compute_sha256

FPS, RATE, SECONDS = 10, 8000, 6
LOCATION = "+48.8584+002.2945/"


def render_take(seed, scene=0, seconds=SECONDS):
    """Return frames of a fixed scene, in which three textured objects move as `seed` decides."""
    noise = np.random.default_rng(scene).normal(size=(120, 160)).astype(np.float32)
    background = 128 + 300 * cv2.GaussianBlur(noise, (0, 0), 3) + 12 * noise
    generator, times = np.random.default_rng(seed), np.arange(seconds * FPS) / FPS
    frames = np.repeat(background.clip(0, 255).astype(np.uint8)[None], len(times), axis=0)
    for index in range(3):
        knots = generator.uniform((10, 10), (125, 85), (seconds + 1, 2))
        xs, ys = (np.interp(times, range(seconds + 1), axis).astype(int) for axis in knots.T)
        for frame, x, y in zip(frames, xs, ys, strict=True):
            frame[y : y + 24, x : x + 24] = frames[0, :24, :24] // 2 + 127 * (index % 2)
    return frames


def render_audio(seed, seconds=SECONDS):
    """Return noise in syllable-like bursts."""
    generator = np.random.default_rng(seed)
    envelope = generator.uniform(0.05, 1, seconds * 5).repeat(RATE // 5) ** 2
    return (0.2 * envelope * generator.normal(size=seconds * RATE)).astype(np.float32)


def write_clip(path, frames=None, audio=None, fps=FPS, rate=RATE, crf=26, **options):
    images = None if frames is None else [np.dstack([frame] * 3) for frame in frames]
    video_options = {"preset": "ultrafast", "crf": str(crf), "g": "20"}
    return write_media(
        path, frames=images, fps=fps, video_options=video_options, sound=audio, rate=rate, **options
    )


def splice_ranges(values, rate, ranges):
    return np.concatenate([values[round(a * rate) : round(b * rate)] for a, b in ranges])


def assert_differences(comparison, expected):
    assert [each.kind for each in comparison.differences] == [kind for kind, *_ in expected]
    times = [time for each in comparison.differences for time in (each.start, each.end)]
    assert times == pytest.approx([time for _, *pair in expected for time in pair], abs=0.2)


FRAMES, AUDIO = render_take(1), render_audio(1)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("originals") / "original.mp4"
    return write_clip(path, FRAMES, AUDIO, crf=14, tags={"location": LOCATION})


def test_equal_bytes_are_identical(original, tmp_path):
    assert compare_files(str(original), shutil.copy(original, tmp_path)).relation == "identical"


@pytest.mark.parametrize("suffix", [".mkv", ".mov", ".ts"])
def test_remux_has_the_same_streams(original, tmp_path, suffix):
    copy = remux(original, tmp_path / f"copy{suffix}")
    assert compare_files(original, copy).relation == "same_streams"


def test_remux_with_delayed_audio_is_not_the_same_streams(original, tmp_path):
    def delay_audio(packet):
        if packet.stream.type == "audio":
            packet.pts = packet.dts = packet.pts + RATE
        return True

    comparison = compare_files(original, remux(original, tmp_path / "b.mkv", keep=delay_audio))
    assert comparison.relation == "overlap"
    assert "audio_shifted" in [difference.kind for difference in comparison.differences]


def add_caption(frame):
    return cv2.putText(frame.copy(), "BREAKING", (10, 105), cv2.FONT_HERSHEY_DUPLEX, 0.9, 255, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (np.asarray, []),
        (lambda frame: cv2.resize(frame, (96, 72), interpolation=cv2.INTER_AREA), ["rescaled"]),
        (lambda frame: frame[20:110, 50:150], ["cropped"]),
        (np.fliplr, ["mirrored"]),
        (lambda frame: np.fliplr(frame[:, :110]), ["cropped", "mirrored"]),
        (np.rot90, ["rotated"]),
        (lambda frame: np.pad(frame, [(40, 40), (0, 0)]), ["extended"]),
        (add_caption, ["overlaid"]),
    ],
)
def test_transformed_copy_has_the_same_content(original, tmp_path, transform, expected):
    copy = write_clip(tmp_path / "b.mp4", map(transform, FRAMES))
    comparison = compare_files(original, copy)
    assert comparison.relation == "same_content"
    assert comparison.transformations == expected
    assert_differences(comparison, [("muted", 0, 6)])


@pytest.mark.slow
@pytest.mark.parametrize("streams", ["video", "audio", "video audio"])
@pytest.mark.parametrize(
    ("ranges", "expected"),
    [
        ([(0, 2.3), (3.3, 6)], [("removed", 2.3, 3.3)]),
        ([(1.5, 4)], [("removed", 0, 1.5), ("removed", 4, 6)]),
        ([(4, 6), (0, 4)], [("reordered", 4, 6)]),
        ([(0, 4), (2.5, 6)], [("repeated", 2.5, 4)]),
        ([(0, 3), (7, 8.5), (3, 6)], [("inserted", 3, 3)]),
        ([(0, 3), (7, 8.5), (4.5, 6)], [("replaced", 3, 4.5)]),
    ],
)
def test_edits_are_located(tmp_path, streams, ranges, expected):
    frames = np.concatenate([FRAMES, render_take(2, scene=2, seconds=3)])
    audio = np.concatenate([AUDIO, render_audio(2)])
    paths = [
        write_clip(
            tmp_path / name,
            splice_ranges(frames, FPS, parts) if "video" in streams else None,
            splice_ranges(audio, RATE, parts) if "audio" in streams else None,
        )
        for name, parts in [("a.mp4", [(0, SECONDS)]), ("b.mp4", ranges)]
    ]
    comparison = compare_files(*paths)
    assert comparison.relation == "overlap"
    assert_differences(comparison, expected)


def test_speed_change_is_found_in_both_streams(original, tmp_path):
    copy = write_clip(tmp_path / "b.mp4", FRAMES, AUDIO, fps=15, rate=12000)
    comparison = compare_files(original, copy)
    assert_differences(comparison, [("sped_up", 0, 6)])
    assert comparison.video[0].speed == pytest.approx(1.5, abs=0.02)
    assert comparison.audio[0].speed == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize(("gain", "kind"), [(1, "revoiced"), (0, "muted")])
def test_changed_audio_under_matching_video(original, tmp_path, gain, kind):
    audio = AUDIO.copy()
    audio[2 * RATE : 4 * RATE] = gain * render_audio(2, seconds=2)
    comparison = compare_files(original, write_clip(tmp_path / "b.mp4", FRAMES, audio))
    assert comparison.relation == "overlap"
    assert_differences(comparison, [(kind, 2, 4)])


def test_audio_locates_a_cut_in_static_video(tmp_path):
    still = FRAMES[:1].repeat(len(FRAMES), axis=0)
    a = write_clip(tmp_path / "a.mp4", still, AUDIO)
    b = write_clip(tmp_path / "b.mp4", still[FPS:], splice_ranges(AUDIO, RATE, [(0, 2), (3, 6)]))
    assert_differences(compare_files(a, b), [("removed", 2, 3)])


def test_another_take_of_the_scene_is_unrelated(original, tmp_path):
    take = write_clip(tmp_path / "b.mp4", render_take(2), render_audio(2))
    assert compare_files(original, take).relation == "unrelated"


def test_blank_files_are_unrelated(tmp_path):
    a = write_clip(tmp_path / "a.mp4", 0 * FRAMES, 0 * AUDIO)
    b = write_clip(tmp_path / "b.mp4", 0 * FRAMES[:1], 0 * AUDIO[:400])
    assert compare_files(a, b).relation == "unrelated"


def test_upscaled_excerpt_is_the_later_generation(original, tmp_path):
    frames = [
        cv2.resize(cv2.resize(f, (64, 48), interpolation=cv2.INTER_AREA), (240, 180))
        for f in FRAMES[FPS:]
    ]
    copy = write_clip(tmp_path / "b.mp4", frames, AUDIO[RATE:], crf=10)
    assert compare_files(original, copy).earlier_generation == "a"
    assert compare_files(copy, original).earlier_generation == "b"


@pytest.mark.parametrize(("start", "expected_cues"), [(0, ["b"]), (1, ["a", "b"])])
def test_sharpened_copy_is_not_the_earlier_generation(original, tmp_path, start, expected_cues):
    frames = [cv2.addWeighted(f, 2, cv2.blur(f, (5, 5)), -1, 0) for f in FRAMES[start * FPS :]]
    comparison = compare_files(
        original, write_clip(tmp_path / "b.mp4", frames, AUDIO[start * RATE :])
    )
    assert [cue.earlier for cue in comparison.generation_cues] == expected_cues
    assert comparison.earlier_generation is None


def test_output_holds_no_location_or_directory(original, tmp_path):
    copy = write_clip(tmp_path / "b.mp4", FRAMES[FPS:], tags={"location": LOCATION})
    for result in compare_files(original, copy), compare_with_references(copy, original.parent):
        text = result.to_json() + repr(result.sections)
        assert "original.mp4" in text
        assert "48.85" not in text
        assert str(tmp_path.parent) not in text
        assert json.loads(result.to_json())["summary"] == result.sections[0].text


def test_unreadable_file_is_named(original, tmp_path):
    (tmp_path / "notes.mp4").write_text("Not a video.")
    with pytest.raises(MediaError, match=r"notes\.mp4: "):
        compare_files(original, tmp_path / "notes.mp4")


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    directory = tmp_path_factory.mktemp("references")
    for seed in range(3):
        write_clip(directory / f"{seed}.mov", render_take(seed, seconds=3), render_audio(seed, 3))
    return directory


def test_file_from_the_same_writer_is_consistent_with_references(references, tmp_path):
    path = write_clip(tmp_path / "a.mov", FRAMES, AUDIO)
    comparison = compare_with_references(str(path), str(references))
    assert comparison.conclusion == "consistent"
    assert len(comparison.references) == 3


def test_remuxed_file_differs_from_references_in_its_container_only(references, tmp_path):
    path = remux(references / "0.mov", tmp_path / "a.mp4", options={"movflags": "faststart"})
    comparison = compare_with_references(path, references)
    assert comparison.conclusion == "inconsistent"
    differing = {
        (field.layer, field.name) for field in comparison.fields if field.status == "differs"
    }
    assert ("container", "brand") in differing
    assert "stream" not in {layer for layer, _ in differing}


def test_two_references_are_too_few_to_exclude(references, tmp_path):
    for suffix in (".3gp", ".mp4"):
        remux(references / "0.mov", tmp_path / f"reference{suffix}")
    comparison = compare_with_references(references / "1.mov", tmp_path)
    assert comparison.conclusion == "inconclusive"


def test_file_is_not_its_own_reference(original):
    with pytest.warns(match="identical"), pytest.raises(UsageError, match="no other video"):
        compare_with_references(original, original.parent)


@pytest.mark.slow
def test_batch_groups_copies_but_not_takes_and_caches_the_result(original, tmp_path):
    related = [
        original,
        write_clip(tmp_path / "crop.mp4", FRAMES[FPS:, :, :30:-1][:, :, :120]),
        write_clip(tmp_path / "audio.wav", audio=AUDIO[700:]),
    ]
    take = write_clip(tmp_path / "take.mp4", render_take(2), render_audio(2))
    other = write_clip(tmp_path / "other.mp4", render_take(3, scene=3), render_audio(3))
    paths = {compute_sha256(path): path for path in [*related, take, other]}
    fingerprints = {key: compute_fingerprint(Media(path)) for key, path in paths.items()}
    assert max(map(len, fingerprints.values())) < 12_000
    shutil.copy(original, take)  # the path now holds another file than the one fingerprinted
    expected = [sorted(map(compute_sha256, related))]
    assert grouping.group_related_files(fingerprints | {"0" * 64: "1:?x"}, paths) == expected
    write_clip(take, render_take(2), render_audio(2))
    assert grouping.group_related_files(fingerprints, paths) == expected
    assert grouping.group_related_files(fingerprints, {}) == expected


def test_only_fingerprints_that_share_hashes_are_proposed():
    hashes = np.random.default_rng(0).integers(0, 2**64, (200, 100), np.uint64)
    hashes[150, :10] = hashes[3, :10] ^ np.uint64(0b10101)
    assert grouping.propose_pairs([*hashes, decode_fingerprint("")]) == [(3, 150)]
    assert grouping.propose_pairs([]) == []


def test_connected_files_are_confirmed_in_one_process(monkeypatch):
    monkeypatch.setenv("FORENSIX_THREADS", "2")
    pairs = [("a", "b"), ("x", "y"), ("c", "d"), ("b", "c"), ("a", "d"), ("p", "q")]
    assert grouping._find_components(pairs) == [list("abcd"), list("pq"), list("xy")]
    assert grouping._split_pairs(pairs) == [[pairs[0], *pairs[2:5]], [pairs[1], pairs[5]]]
