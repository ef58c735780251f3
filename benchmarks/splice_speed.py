"""Measure the splice plugin's CPU time on real files: python benchmarks/splice_speed.py FILE...

Set FORENSIX_THREADS=1. Audio is compared with its duration, and video with decoding it alone.
"""

import argparse
import time
from collections import deque
from pathlib import Path

from forensix.media import FrameNeed, Media, Needs, read_media
from forensix.pipeline import Pipeline

_MAX_REPEATS, _MAX_TOTAL_SECONDS = 5, 6


def measure_cpu_seconds(function, path: Path) -> float:
    """Return the least CPU time of a few calls."""
    costs = []
    while len(costs) < _MAX_REPEATS and sum(costs) < _MAX_TOTAL_SECONDS:
        start = time.process_time()
        function(path)
        costs.append(time.process_time() - start)
    return min(costs)


def decode_frames(path: Path) -> None:
    read_media(Media(path), Needs(FrameNeed()), lambda frames: deque(frames, 0))


def describe_speed(path: Path) -> str:
    media = Media(path)
    pipeline = Pipeline(["splice"], settings={"splice.audio": not media.video})
    cost = measure_cpu_seconds(pipeline.analyze, path)
    if video := media.video:
        decoding = measure_cpu_seconds(decode_frames, path)
        stream = f"{video.codec} {video.width}x{video.height}"
        comparison = f"decoding alone {decoding:.2f} s ({cost / decoding - 1:+.0%})"
    else:
        stream, comparison = media.audio.codec, f"{media.duration / cost:.0f}x real time"
    return f"{path.name}, {stream}, {media.duration:.0f} s: {cost:.2f} s, {comparison}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+")
    for each in parser.parse_args().paths:
        print(describe_speed(each), flush=True)
