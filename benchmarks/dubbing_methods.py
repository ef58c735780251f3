"""Every method, trained on GRID's first speaker and tested on further clips and speakers.

The terms of the other clips allow no network to be trained on them. A segment's score is its best
total at any offset within 0.3 s, divided by the square root of the weighted duration.
"""

import numpy as np

import dubbing_data
from dubbing_data import GRID, Clip
from forensix.training.metrics import equal_error_rate
from forensix_dubbing.analyzers.synchrony.matchers.cca import align_pairs
from forensix_dubbing.analyzers.synchrony.matching import Matcher, score_offsets
from forensix_dubbing.analyzers.synchrony.pairs import Pair, extract_pairs, swap_lips
from forensix_dubbing.analyzers.synchrony.training import fit_matcher
from forensix_dubbing.analyzers.synchrony.trials import DURATIONS_SECONDS, split_by_duration
from forensix_dubbing.methods import METHODS

JOINS = ("stacked", "audio_down", "video_up")
TRAINING_SPEAKER, TRAINING_CLIP_COUNT, TEST_CLIP_COUNT = "grid_s1", 96, 32
OFFSET_RANGE_STEPS = (-15, 15)
SWAPS_PER_VOICE = 2


def list_pairs(clips: list[Clip], method: str) -> list[Pair]:
    return [p for clip in clips for p in extract_pairs(clip.load_recording(method), clip.speaker)]


def measure_equal_error_rates(
    pairs: list[Pair], matcher: Matcher, durations_seconds: tuple[int, ...]
) -> list[str]:
    pairs, random = [pair.project_features(matcher) for pair in pairs], np.random.default_rng(0)
    swapped = [pair for _ in range(SWAPS_PER_VOICE) for pair in swap_lips(pairs, random)]
    cell_scores = [
        (is_genuine, p, score_offsets(matcher, p.voice, p.is_speech, p.lips, 0, OFFSET_RANGE_STEPS))
        for is_genuine, class_pairs in [(True, pairs), (False, swapped)]
        for p in class_pairs
    ]
    rates = []
    for duration in durations_seconds:
        trials = [
            (is_genuine, segment.totals.max() / np.sqrt(segment.seconds.max() + 1e-6))
            for is_genuine, pair, scores in cell_scores
            for segment in split_by_duration(scores, pair, duration)
        ]
        labels, values = zip(*trials, strict=True)
        rates.append(f"{equal_error_rate(labels, values):.1%} of {sum(labels)}")
    return rates


def main() -> None:
    parser = dubbing_data.create_parser(__doc__)
    parser.add_argument("--methods", nargs="+", default=list(METHODS))
    options = parser.parse_args()
    clips = dubbing_data.list_clips(options, TRAINING_CLIP_COUNT + TEST_CLIP_COUNT)
    grid = [clip for clip in clips if clip.corpus == GRID]
    own = [clip for clip in grid if clip.speaker == TRAINING_SPEAKER]
    parts = [
        own[:TRAINING_CLIP_COUNT],
        own[TRAINING_CLIP_COUNT:],
        [clip for clip in grid if clip not in own],
        [clip for clip in clips if clip.name.startswith("genuine.tar")],
    ]
    print(
        "| Method | Same speaker, 1 s | Other GRID speakers, 1 s | In the wild, 1 s | 2 s | 4 s |"
    )
    for name in options.methods:
        method = METHODS[name]
        training_pairs, *studio_parts, wild_pairs = (list_pairs(part, name) for part in parts)
        training_pairs = align_pairs(training_pairs)
        for join in JOINS if method.lstm_projection else JOINS[:1]:
            context = dubbing_data.create_detector(name, join=join).context
            matcher, _ = fit_matcher(training_pairs, context)
            rates = [measure_equal_error_rates(part, matcher, (1,))[0] for part in studio_parts]
            rates += measure_equal_error_rates(wild_pairs, matcher, DURATIONS_SECONDS)
            title = f"`{name}`, `{join}`" if method.lstm_projection else f"`{name}`"
            print(f"| {title} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
