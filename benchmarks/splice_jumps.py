"""Regenerate the splice plugin's classifier of frame jumps, from the development sources.

    python benchmarks/splice_jumps.py DATA EVERYDAY CACHE

Positive examples are simulated removals, encoded by x264. Negative examples are the sudden
changes of real videos and of their copies, and simulated disturbances.
"""

import argparse
import tempfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from sklearn.ensemble import GradientBoostingClassifier

from caching import load_cached
from forensix.media import FrameNeed, Media, Needs, read_media
from forensix.media.writing import write_media
from forensix_splice.analyzers.video_frames.jump_classifier import TREE_DEPTH, TREES_PATH, Trees
from forensix_splice.analyzers.video_frames.jump_features import (
    CONTEXT_FRAMES,
    compute_jump_features,
)
from forensix_splice.analyzers.video_frames.jumps import select_candidates
from forensix_splice.analyzers.video_frames.series import LUMA_HEIGHT, LUMA_WIDTH
from splice_data import (
    DEVELOPMENT,
    FILMED_POPULATIONS,
    Recording,
    limit_per_group,
    list_recordings,
)
from splice_disturbances import DISTURBANCES
from splice_edits import VIDEO_LONG_SIDE

_LIVE_PHOTOS = "Parlier-NJROTC/Gallery"  # their stabiliser's jolts are the hardest negatives
_MAX_SECONDS, _MAX_COPIED_FRAMES, _MIN_COPIED_FRAMES = 25, 400, 40
_COPY_RATES = (15, 24, 25, 30, 30, 30)
_SEGMENT_FRAMES, _REMOVAL_COUNT, _UNEDITED_FRAMES = 14, 9, 180
_MIN_GAP_SECONDS, _MAX_GAP_SECONDS, _BACKWARD_WEIGHT = 0.45, 3, 0.3
_MAX_LOST_SECONDS, _MAX_STALLED_FRAMES = 0.07, 4
_MIN_SHOT_CORRELATION = 0.7
_PAN_PIXELS = (0.1, 0.6)  # per frame
_SEARCH_FRAMES, _EXAMPLE_FRAMES = 256, 2 * CONTEXT_FRAMES


class Copy(NamedTuple):
    """The reduced luma of one source, encoded as it is and with a removal after each segment."""

    fps: float
    unedited: np.ndarray
    edited: np.ndarray


def read_luma(path: Path, reduce) -> tuple[np.ndarray, np.ndarray]:
    """Return the first frames of a video, each passed through `reduce`, and their times."""

    def take_frames(frames):
        return [(reduce(f), f.time) for f in takewhile(lambda f: f.time <= _MAX_SECONDS, frames)]

    luma, times = zip(*read_media(Media(path), Needs(FrameNeed()), take_frames), strict=True)
    return np.array(luma), np.array(times)


def read_thumbnails(path: Path) -> np.ndarray:
    return read_luma(path, lambda frame: frame.luma(LUMA_WIDTH, LUMA_HEIGHT))[0]


def transcode_luma(luma: np.ndarray, rng) -> np.ndarray:
    """Return the thumbnails of `luma` after x264, with random settings."""
    settings = {"crf": range(18, 35), "g": (15, 30, 60, 250), "bf": (0, 3), "preset": ["veryfast"]}
    options = {name: str(rng.choice(values)) for name, values in settings.items()}
    even = luma[:, : luma.shape[1] // 2 * 2, : luma.shape[2] // 2 * 2, None]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "copy.mkv")
        write_media(path, frames=even.repeat(3, axis=3), fps=30, video_options=options)
        return read_thumbnails(path)


def vary_scene(luma: np.ndarray, rng) -> np.ndarray:
    """Return `luma` as a small mover in a still scene, cropped, reversed or unchanged."""
    size = np.array(luma.shape[1:])
    match rng.integers(4):
        case 0:
            step = rng.integers(3, 7)
            mover = luma[:, ::step, ::step]
            scene = np.repeat(rng.choice(luma)[None, ::-1], len(luma), axis=0)
            top, left = rng.integers(size - mover.shape[1:])
            scene[:, top : top + mover.shape[1], left : left + mover.shape[2]] = mover
            return scene
        case 1:
            height, width = crop = (size * rng.uniform(0.4, 0.7)).astype(int)
            top, left = rng.integers(size - crop)
            return luma[:, top : top + height, left : left + width]
        case 2:
            return luma[::-1].swapaxes(1, 2)
    return luma


def draw_edited_order(count: int, fps: float, rng) -> list[int]:
    """Return the frame indices of segments with a gap between each two; short gaps prevail."""
    starts = np.arange(count - _SEGMENT_FRAMES + 1)
    order = (rng.choice(starts) + np.arange(_SEGMENT_FRAMES)).tolist()
    for _ in range(_REMOVAL_COUNT):
        gaps = (starts - order[-1]) / fps
        is_allowed = (abs(gaps) >= _MIN_GAP_SECONDS) & (abs(gaps) <= _MAX_GAP_SECONDS)
        if not is_allowed.any():
            break
        weights = np.where(gaps > 0, 1, _BACKWARD_WEIGHT)[is_allowed] / abs(gaps[is_allowed])
        start = rng.choice(starts[is_allowed], p=weights / weights.sum())
        order += range(start, start + _SEGMENT_FRAMES)
    return order


def simulate_copies(recording: Recording) -> list[Copy]:
    rng = np.random.default_rng(zlib.crc32(recording.path.stem.encode()))
    luma, times = read_luma(recording.path, lambda frame: frame.display_luma(VIDEO_LONG_SIDE))
    luma, times = luma[:_MAX_COPIED_FRAMES], times[:_MAX_COPIED_FRAMES]
    copies = []
    for scene in (luma, vary_scene(luma, rng)):
        fps = float(rng.choice(_COPY_RATES))
        frames = scene[
            np.searchsorted(times, np.arange(times[0], times[-1], 1 / fps) + 0.5 / fps) - 1
        ]
        if len(frames) >= _MIN_COPIED_FRAMES:
            versions = frames[:_UNEDITED_FRAMES], frames[draw_edited_order(len(frames), fps, rng)]
            copies.append(Copy(fps, *(transcode_luma(each, rng) for each in versions)))
    return copies


def is_one_shot(luma: np.ndarray) -> bool:
    pixels = luma.reshape(len(luma), -1) - luma.mean(axis=(1, 2))[:, None]
    pixels /= np.linalg.norm(pixels, axis=1, keepdims=True) + 1
    return np.vecdot(pixels[1:], pixels[:-1]).min() > _MIN_SHOT_CORRELATION


def cut_sudden_changes(luma: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(luma) - _EXAMPLE_FRAMES + 1, _SEARCH_FRAMES):
        window = luma[start : start + _SEARCH_FRAMES + _EXAMPLE_FRAMES - 1]
        for index in select_candidates(window):
            yield window[index - CONTEXT_FRAMES : index + CONTEXT_FRAMES]


def simulate_negatives(copy: Copy, other: np.ndarray, rng) -> Iterator[np.ndarray]:
    """Yield each disturbance, and frames lost in capture, without and with repeated frames."""

    def draw_frames(offsets):
        return copy.unedited[rng.integers(len(copy.unedited) - max(offsets)) + offsets]

    for disturb in DISTURBANCES:
        frames = draw_frames(np.arange(_EXAMPLE_FRAMES)).astype(np.float32)
        disturb(frames, other, rng)
        yield frames.clip(0, 255).round()[:: rng.choice([1, -1])]
    before, after = np.split(np.arange(_EXAMPLE_FRAMES), 2)
    for _ in range(2):
        lost_count = rng.integers(1, 1 + max(round(_MAX_LOST_SECONDS * copy.fps), 1))
        yield draw_frames(np.r_[before, after + lost_count])
        held_index = before[-1] - rng.integers(1, 1 + _MAX_STALLED_FRAMES)
        yield draw_frames(np.r_[before.clip(max=held_index), after])


def simulate_pan(picture: np.ndarray, lost_count: int, rng) -> np.ndarray:
    """Return a smooth pan over `picture`, with `lost_count` frames missing in its middle."""
    count = _EXAMPLE_FRAMES + lost_count
    heading = rng.normal(0, rng.uniform(0, 0.35), count).cumsum() + rng.uniform(0, 2 * np.pi)
    path = rng.uniform(*_PAN_PIXELS) * np.c_[np.cos(heading), np.sin(heading)].cumsum(axis=0)
    offsets = np.delete(path - path.mean(axis=0), np.arange(lost_count) + CONTEXT_FRAMES, axis=0)
    scale, picture = rng.uniform(0.4, 0.8), picture.astype(np.float32)
    corner = (1 - scale) * np.array(picture.shape) / 2
    frames = [
        ndimage.affine_transform(picture, scale * np.eye(2), corner + scale * each, mode="mirror")
        for each in offsets
    ]
    return rng.normal(frames, rng.uniform(0, 0.6)).clip(0, 255).round()


def generate_examples(recordings: list[Recording], cache: Path) -> Iterator[tuple]:
    """Yield the frames around one transition, whether it is a removal, and its source."""
    filmed = [each for each in recordings if each.population in FILMED_POPULATIONS]
    live_photos = [each for each in filmed if each.group == _LIVE_PHOTOS]
    generated, screens = (
        [each for each in recordings if each.population == name] for name in ("generated", "screen")
    )
    filmed.sort(key=lambda each: -min(each.duration, 6))
    copied = {*limit_per_group(filmed, 5), *live_photos[:25], *limit_per_group(generated, 1)}
    originals = {*copied, *limit_per_group(filmed, 7), *limit_per_group(generated + screens, 4)}
    rng, shots = np.random.default_rng(0), {}
    for recording in sorted({*originals, *live_photos}, key=lambda each: each.path):
        stem, group = recording.path.stem, recording.group
        luma = load_cached(cache / f"{stem}.luma", partial(read_thumbnails, recording.path))
        yield from ((each, False, group) for each in cut_sudden_changes(luma))
        if recording not in copied or not is_one_shot(luma):
            continue
        for copy in load_cached(cache / f"{stem}.copies", partial(simulate_copies, recording)):
            shots[group] = copy.unedited[:_EXAMPLE_FRAMES]
            others = [shot for name, shot in shots.items() if name != group] or [255 - shots[group]]
            negatives = simulate_negatives(copy, others[rng.integers(len(others))], rng)
            yield from ((e, False, group) for e in (*cut_sudden_changes(copy.unedited), *negatives))
            picture = rng.choice(copy.unedited)
            yield simulate_pan(picture, rng.integers(1, 3), rng), False, group
            yield simulate_pan(picture, rng.integers(12, 40), rng), True, group
            for index in range(_SEGMENT_FRAMES, len(copy.edited), _SEGMENT_FRAMES):
                yield copy.edited[index - CONTEXT_FRAMES : index + CONTEXT_FRAMES], True, group


def build_dataset(data: Path, everyday: Path, cache: Path) -> tuple[np.ndarray, ...]:
    """Return the features, labels and sources of the examples that the plugin would classify."""
    cache.mkdir(parents=True, exist_ok=True)
    examples = generate_examples(list_recordings(data, everyday, DEVELOPMENT), cache)
    rows = [
        (compute_jump_features(frames), is_removal, group)
        for frames, is_removal, group in examples
        if select_candidates(frames)
    ]
    return tuple(map(np.array, zip(*rows, strict=True)))


def fit_trees(features: np.ndarray, labels: np.ndarray) -> Trees:
    model = GradientBoostingClassifier(
        n_estimators=400,
        learning_rate=0.06,
        max_depth=TREE_DEPTH,
        max_features=8,
        min_samples_leaf=10,
        subsample=0.5,
        init="zero",
        random_state=0,
    ).fit(features, labels)
    trees = [estimator.tree_ for (estimator,) in model.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.c_[tree.children_left, tree.children_right]
        children.append(root + np.where(pairs < 0, np.arange(tree.node_count)[:, None], pairs))
    return Trees(
        roots=roots.astype(np.uint16),
        children=np.concatenate(children).astype(np.uint16),
        feature_indices=np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.uint8),
        thresholds=np.concatenate([tree.threshold for tree in trees], dtype=np.float32),
        values=np.float32(model.learning_rate * np.concatenate([t.value.ravel() for t in trees])),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "everyday", "cache"):
        parser.add_argument(name, type=Path)
    features, labels, groups = build_dataset(**vars(parser.parse_args()))
    np.savez_compressed(TREES_PATH, **fit_trees(features, labels)._asdict())
    print(f"{labels.sum()} removals, {(~labels).sum()} other changes, {len(set(groups))} sources")
