"""Accuracy and speed of dating, beside libhum (`pip install libhum`).

python benchmarks/enf_dating.py accuracy DATA/enf
python benchmarks/enf_dating.py speed DATA/enf
"""

import tempfile
import timeit
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import libhum.analysis
import libhum.match
import libhum.types
import numpy as np

from forensix.media import read_audio
from forensix.testing import cut, write_media
from forensix.training.metrics import proportion
from forensix.utils.arrays import Array
from forensix_enf.analyzers.dating.decision import date_track
from forensix_enf.analyzers.dating.recording import date_recording
from forensix_enf.analyzers.dating.reference import Reference
from forensix_enf.analyzers.dating.results import Candidate
from forensix_enf.analyzers.dating.sources import read_references
from forensix_enf.features.track import read_track
from forensix_enf.settings import ClockOptions

RATE, NOMINAL, DAY_SECONDS = 1000, 50, 86400
LOG = "logs/whu_reference_track.csv"
# Each microphone recording, the reference that holds it, and the second at which it starts there.
PAIRS = (
    ("pairs/whu001_mic.flac", LOG, 41550),
    ("pairs/spcup_D_mic.flac", "pairs/spcup_D_power.flac", 360),
)
LENGTHS_SECONDS, HOP_SECONDS = (60, 120, 300), 30
EDITED_SECONDS = 240
TOLERANCE_SECONDS = 5
SHORT_LOG_SECONDS = 900
DATA = click.Path(exists=True, file_okay=False, path_type=Path)
Outcomes = Iterator[tuple[str, bool]]


@click.group()
def main() -> None:
    pass


@main.command("accuracy")
@click.argument("data", type=DATA)
@click.option("--skip-libhum", is_flag=True, help="It takes most of the time.")
@click.option(
    "--seconds", "lengths", type=int, multiple=True, default=(*LENGTHS_SECONDS, EDITED_SECONDS)
)
def measure_accuracy(data: Path, skip_libhum: bool, lengths: Sequence[int]) -> None:
    """Clips of the paired recordings among 22 hours of log, with and without their true time."""
    counts_by_measure: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as directory:
        clip = Path(directory) / "clip.flac"
        for name, true_reference, origin in PAIRS:
            audio = read_audio(data / name, RATE).samples[0]
            references = read_references([data / true_reference, data / LOG], ClockOptions())
            for seconds in lengths:
                for start in range(0, len(audio) // RATE - seconds + 1, HOP_SECONDS):
                    samples = audio[start * RATE : (start + seconds) * RATE]
                    trial = run_edited_trial if seconds == EDITED_SECONDS else run_untouched_trial
                    for measure, hit in trial(clip, samples, references, origin + start, rng):
                        counts_by_measure[f"{seconds} s: {measure}"][Path(name).stem].append(hit)
                    if seconds == 120 and not skip_libhum:
                        hit = is_libhum_correct(samples, references, origin + start)
                        counts_by_measure["120 s: libhum's best right"][Path(name).stem].append(hit)
    for measure, by_source in counts_by_measure.items():
        rate = proportion(measure, np.concatenate(list(by_source.values())), "pairs")
        counts = ", ".join(f"{name} {sum(hits)}/{len(hits)}" for name, hits in by_source.items())
        low, high = rate.interval or (0, 1)
        click.echo(f"{measure}: {rate.value:.0%} ({low:.0%}-{high:.0%}; {counts})")


def run_untouched_trial(
    clip: Path,
    samples: Array,
    references: Sequence[Reference],
    truth: int,
    rng: np.random.Generator,
) -> Outcomes:
    write_media(clip, sound=samples, rate=RATE)
    true_reference, log = references[0], references[-1]
    dating = date_recording(clip, references)
    yield "dated", is_correct(dating.match, true_reference, truth)
    yield (
        "best candidate right",
        is_correct(next(iter(dating.candidates), None), true_reference, truth),
    )
    yield "wrong date", bool(dating.match) and not is_correct(dating.match, true_reference, truth)

    deviations = true_reference.deviations.copy()
    deviations[truth : truth + len(samples) // RATE] = np.nan
    without_truth = [replace(true_reference, deviations=deviations), *references[1:]]
    first = rng.integers(PAIRS[0][2] - SHORT_LOG_SECONDS)
    short = [replace(log, deviations=log.deviations[first : first + SHORT_LOG_SECONDS])]
    for name, negatives in (
        ("true segment removed", without_truth),
        ("15 min of unrelated log", short),
    ):
        dating = date_recording(clip, negatives)
        yield f"any date, {name}", bool(dating.match or any(p.match for p in dating.parts))


def is_libhum_correct(samples: Array, references: Sequence[Reference], truth: int) -> bool:
    found = libhum.analysis.compute_enf(samples, RATE, NOMINAL)
    best = search_with_libhum(found.enf, references)[:1] if found else []
    return any(abs(item.offset.total_seconds() - truth) <= TOLERANCE_SECONDS for item in best)


def run_edited_trial(
    clip: Path,
    samples: Array,
    references: Sequence[Reference],
    truth: int,
    rng: np.random.Generator,
) -> Outcomes:
    """A cut of whole seconds leaves no step in the phase, so only the search can notice it."""
    for name, length in (("random", rng.uniform(1, 30)), ("whole-second", rng.integers(3, 30))):
        at = rng.uniform(60, 150)
        write_media(clip, sound=cut(samples, RATE, at, at + length), rate=RATE)
        dating = date_recording(clip, references)
        dated = [part for part in dating.parts if part.match]
        right = [
            any(is_correct(p.match, references[0], truth + p.start + lag) for lag in (0, length))
            for p in dated
        ]
        yield f"{name} cut, one date as if whole", bool(dating.match)
        yield f"{name} cut, a part dated", any(right)
        yield f"{name} cut, a part misdated", not all(right)


def is_correct(found: Candidate | None, true_reference: Reference, truth: float) -> bool:
    if not found or found.reference != str(true_reference.path):
        return False
    return abs(found.offset_s - truth) <= TOLERANCE_SECONDS


def search_with_libhum(
    track: libhum.types.Signal, references: Sequence[Reference]
) -> list[libhum.types.Match]:
    values = np.ma.masked_invalid(np.concatenate([item.deviations for item in references]))
    return libhum.match.match_signals(libhum.types.Signal(NOMINAL, 1.0, values), track)


@main.command("speed")
@click.argument("data", type=DATA)
def measure_speed(data: Path) -> None:
    """Search a day for one track. `speed_commands.py` times the search of a year."""
    name, _, _ = PAIRS[0]
    (log,) = read_references([data / LOG], ClockOptions())
    day = replace(log, deviations=np.concatenate([log.deviations, -log.deviations])[:DAY_SECONDS])
    with tempfile.TemporaryDirectory() as directory:
        samples = read_audio(data / name, RATE).samples[0, 180 * RATE : 300 * RATE]
        clip = write_media(Path(directory) / "clip.flac", sound=samples, rate=RATE)
        track = read_track(clip)
        signal = libhum.types.Signal(NOMINAL, 1.0, np.ma.masked_invalid(track.hz - NOMINAL))
        ours = min(timeit.repeat(lambda: date_track(track, [day]), number=1, repeat=3))
        theirs = min(timeit.repeat(lambda: search_with_libhum(signal, [day]), number=1, repeat=3))
        click.echo(f"A day: {ours:.3f} s; libhum {theirs:.2f} s; {theirs / ours:.0f}x")


if __name__ == "__main__":
    main()
