"""Measures the earlier generation that `forensix compare` names. Needs the ffmpeg program.

Usage: compare_generation.py DATA EVERYDAY WORK development|test

The sources are whole real files, one of each repository. WORK caches their simulated copies.
"""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from compare_data import build_scale_filter, read_rows, run_ffmpeg
from forensix.comparison import compare_files
from forensix.comparison.generation import select_earlier

MIN_SECONDS, MAX_SECONDS = 2, 8
MIN_LINES = 360
MAX_PIXEL_SECONDS = 6e6  # bounds the time: 6.5 s of 720p
MAX_COPY_LINES = 720
COPIES_PER_SOURCE = 3
ENLARGE = "scale=trunc(iw*0.65)*2:-2:flags=lanczos"
NOISE = "aeval='val(ch)+0.01*(random(0)-0.5)':c=same"
# The video and audio filters of copies that only lose information, and of those that add some.
LOSSY_KINDS = {
    "recompressed": ("null", "anull"),
    "reduced": ("scale=trunc(iw*0.3)*2:-2", "aresample=22050"),
    "cropped": ("crop=trunc(iw*0.35)*2:trunc(ih*0.45)*2", "anull"),
    "enlarged": (ENLARGE, "anull"),
}
ENHANCED_KINDS = {
    "sharpened": ("unsharp=5:5:1.2", "anull"),
    "grain and hiss": ("noise=c0s=12:c0f=t", NOISE),
    "contrast and clipping": ("eq=contrast=1.35:saturation=1.3", "volume=12dB,asoftclip"),
    "enlarged and sharpened": (f"{ENLARGE},cas=0.8", "anull"),
    "framed": (
        "split[a][b];[a]negate,vflip[c];[b]scale=iw*0.7:-2[d];[c][d]overlay=W*0.15:H*0.15",
        "anull",
    ),
}


def select_sources(rows: list[dict[str, str]]) -> list[dict[str, str]]:
    """Return the smallest suitable clip of each repository."""
    candidates = defaultdict(list)
    for row in rows:
        width, height = int(row["width"] or 0), int(row["height"] or 0)
        seconds = float(row["duration_s"] or 0)
        is_usual = min(width, height) >= MIN_LINES and width * height * seconds <= MAX_PIXEL_SECONDS
        if is_usual and MIN_SECONDS <= seconds <= MAX_SECONDS:
            candidates[row["repo"]].append((width * height * seconds, row["blob"], row))
    return [min(clips)[-1] for clips in candidates.values()]


def write_copies(row: dict[str, str], index: int, work: Path) -> Iterator[tuple[str, Path]]:
    """Yield the kind and the path of each copy of the source number `index`."""
    filters, generator = LOSSY_KINDS | ENHANCED_KINDS, random.Random(row["blob"])
    scale = build_scale_filter(min(int(row["width"]), int(row["height"]), MAX_COPY_LINES))
    arguments: list[object] = []
    paths = {}
    for step in range(COPIES_PER_SOURCE):
        kind = list(filters)[(index + step * COPIES_PER_SOURCE) % len(filters)]
        paths[kind] = work / f"{row['blob'][:12]}-{kind.replace(' ', '-')}.mp4"
        arguments += ["-vf", f"{scale},{filters[kind][0]}", "-af", filters[kind][1]]
        arguments += ["-pix_fmt", "yuv420p", "-threads", 1, "-preset", "superfast"]
        arguments += ["-crf", generator.randint(20, 32), "-aac_coder", "fast"]
        arguments += ["-b:a", generator.choice(["64k", "128k", "192k"]), paths[kind]]
    if not all(path.exists() for path in paths.values()):
        run_ffmpeg("-i", row["path"], *arguments)
    yield from paths.items()


def main() -> None:
    data, everyday, work = map(Path, sys.argv[1:4])
    work.mkdir(parents=True, exist_ok=True)
    counts = defaultdict(Counter)
    for index, row in enumerate(select_sources(read_rows(data, everyday, sys.argv[4]))):
        for kind, path in write_copies(row, index, work):
            is_swapped = index % 2
            result = compare_files(*(row["path"], path)[:: -1 if is_swapped else 1])
            # FFmpeg made every copy, so the marks of software never mislead here.
            unmarked = [cue for cue in result.generation_cues if "software" not in cue.text]
            texts = [cue.text for cue in result.generation_cues]
            print(f"{path.name}, the copy is {'BA'[is_swapped]}: {texts}", flush=True)
            group = "lossy" if kind in LOSSY_KINDS else "enhanced"
            for cues, earlier in [
                ("all cues", result.earlier_generation),
                ("without software marks", select_earlier(unmarked)),
            ]:
                outcome = {"ab"[is_swapped]: "right", None: "inconclusive"}.get(earlier, "wrong")
                counts[group, cues][outcome] += 1
    for (group, cues), outcomes in sorted(counts.items()):
        print(f"{group}, {cues}: {dict(outcomes)}")


if __name__ == "__main__":
    main()
