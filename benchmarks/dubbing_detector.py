"""The synchrony analyzer, fitted to the development clips and tested on the held-out speakers.

Swaps, offsets, drift and lost frames are simulated on the features, so both classes are encoded
alike. Other faults are simulated on the samples, or on the video frames with re-encoding.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import msgspec
import numpy as np

import dubbing_data
import dubbing_degradations as degradations
from dubbing_data import Clip
from forensix.media import read_audio
from forensix.results import ErrorRate
from forensix.training.metrics import proportion
from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.synchrony.calibration import Calibration
from forensix_dubbing.analyzers.synchrony.inference import Synchrony, analyze_synchrony
from forensix_dubbing.analyzers.synchrony.matchers.cca import CcaMatcher
from forensix_dubbing.analyzers.synchrony.pairs import Pair, extract_pairs
from forensix_dubbing.analyzers.synchrony.retiming import TimeWarp
from forensix_dubbing.analyzers.synchrony.training import train_synchrony
from forensix_dubbing.analyzers.synchrony.trials import Trials, compute_rates_by_duration
from forensix_dubbing.features.recording import Recording
from forensix_dubbing.features.speech.chunks import SpeechChunk, slice_speech
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ
from forensix_dubbing.features.time_series import STEP_RATE_HZ

DATA = "held-out speakers; swaps and faults are simulated"
LONG_STEPS, JOINED_STEPS, SWAPPED_STEPS = (seconds * STEP_RATE_HZ for seconds in (4, 30, 6))
SWAPS_PER_CLIP = 3
LOCATION_TOLERANCE_SECONDS = 1.5
REENCODED_SECONDS, REENCODED_MAX_SIDE, REENCODED_MAX_CLIPS = 6, 480, 50
REENCODED_CRF = 23

type Outcomes = Iterator[tuple[str, bool]]


def list_training_pairs(clips: Sequence[Clip]) -> list[Pair]:
    selected = [clip for clip in clips if clip.is_training_clip]
    return [
        pair for clip in selected for pair in extract_pairs(clip.load_recording(), clip.speaker)
    ]


def count_steps(recording: Recording) -> int:
    return max(chunk["start_step"] + len(chunk["is_speech"]) for chunk in recording["speech"])


def is_usable(recording: Recording) -> bool:
    return bool(recording["faces"]) and any(c["voice"] is not None for c in recording["speech"])


def create_random(clip: Clip, purpose: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(f"{clip.name} {purpose}".encode()))


class Experiment:
    """A model fitted to `training`, and the projected features of `tested`."""

    def __init__(self, training: Sequence[Clip], tested: Sequence[Clip]) -> None:
        pairs = list_training_pairs(training)
        trained = train_synchrony(pairs, dubbing_data.create_detector().context)
        self.matcher = CcaMatcher(**trained.arrays)
        self.calibration = msgspec.convert(trained.parameters, Calibration)
        recordings = {clip: self.project_features(clip.load_recording()) for clip in tested}
        self.genuine = {clip: each for clip, each in recordings.items() if is_usable(each)}
        self.long = {c: each for c, each in self.genuine.items() if count_steps(each) >= LONG_STEPS}

    def project_features(self, recording: Recording) -> Recording:
        for face in recording["faces"]:
            face["lips"] = self.matcher.project_lips(face["lips"])
        for chunk in recording["speech"]:
            if chunk["voice"] is not None:
                chunk["voice"] = self.matcher.project_voice(chunk["voice"])
        return recording

    def analyze_recording(self, recording: Recording, **replacements: object) -> Synchrony:
        recording = {**recording, **replacements}
        if not is_usable(recording):
            return Synchrony([], TimeWarp(), 0.0, 0.0)
        return analyze_synchrony(recording, self.matcher, self.calibration)

    def draw_voice(self, clip: Clip, step_count: int, random: np.random.Generator) -> SpeechChunk:
        """Return speech of other held-out speakers. It is degraded if its first clip is."""
        donors = [each for other, each in self.long.items() if other.speaker != clip.speaker]
        selected = [donors[index] for index in random.permutation(len(donors))]
        selected = selected[: step_count // LONG_STEPS + 1]
        parts = [slice_speech(each["speech"], 0, count_steps(each)) for each in selected]
        is_speech, voice = (np.concatenate(side)[:step_count] for side in zip(*parts, strict=True))
        first = next(chunk for chunk in selected[0]["speech"] if chunk["voice"] is not None)
        return {**first, "start_step": 0, "is_speech": is_speech, "voice": voice}

    def test_genuine_and_swapped(self, clip: Clip) -> Outcomes:
        recording, random = self.genuine[clip], create_random(clip, "swap")
        verdict = self.analyze_recording(recording).verdict
        yield "genuine clips called dubbed", verdict == "dubbed"
        if clip in self.long:
            yield "genuine clips of 4 s or more called matched", verdict == "matched"
        for _ in range(SWAPS_PER_CLIP):
            voice = self.draw_voice(clip, count_steps(recording), random)
            verdict = self.analyze_recording(recording, speech=[voice]).verdict
            yield "swapped clips called matched", verdict == "matched"
            if clip in self.long:
                yield "swapped clips of 4 s or more called dubbed", verdict == "dubbed"

    def test_localization(self, clip: Clip) -> Outcomes:
        """The clip is repeated to 30 s."""
        recording, random = self.long[clip], create_random(clip, "location")
        period = count_steps(recording)
        faces = [
            {**face, "start_step": face["start_step"] + start}
            for start in range(0, JOINED_STEPS, period)
            for face in recording["faces"]
        ]
        steps = np.arange(JOINED_STEPS) % period
        is_speech, voice = (side[steps] for side in slice_speech(recording["speech"], 0, period))
        other = self.draw_voice(clip, SWAPPED_STEPS, random)
        start = random.integers(LONG_STEPS // 2, JOINED_STEPS - SWAPPED_STEPS - LONG_STEPS // 2)
        swapped = np.s_[start : start + SWAPPED_STEPS]
        is_speech[swapped], voice[swapped] = other["is_speech"], other["voice"]
        speech = [{**other, "is_speech": is_speech, "voice": voice}]
        segments = self.analyze_recording(recording, faces=faces, speech=speech).segments
        spans = [span for s in segments if s.kind == "dubbed" for span in s.spans]
        expected = np.array([swapped.start, swapped.stop]) / STEP_RATE_HZ
        is_located = bool(spans) and np.allclose(
            (spans[0][0], spans[-1][1]), expected, atol=LOCATION_TOLERANCE_SECONDS
        )
        yield "swapped 6 s in 30 s called dubbed", bool(spans)
        yield "swapped 6 s in 30 s located within 1.5 s", is_located

    def test_timing_faults(self, clip: Clip) -> Outcomes:
        recording, random = self.long[clip], create_random(clip, "timing")
        drift = random.uniform(0.02, 0.1) * random.choice([-1, 1])
        warps = {
            "audio 4 s late": TimeWarp(1, -4 * STEP_RATE_HZ),
            "drift of 2-10%": TimeWarp(1 / (1 + drift)),
        }
        results = {
            name: self.analyze_recording(recording, speech=w.retime_speech(recording["speech"]))
            for name, w in warps.items()
        }
        faces = [_drop_frames(face, random) for face in recording["faces"]]
        results["10% of frames lost at random"] = self.analyze_recording(recording, faces=faces)
        error = results["drift of 2-10%"].warp.speed - 1 - drift
        yield "drift of 2-10% reported within 1 point", abs(error) <= 0.01
        for name, synchrony in results.items():
            yield from _list_fault_outcomes(name, synchrony)

    def test_audio_faults(self, clip: Clip, music: Sequence[FloatArray]) -> Outcomes:
        others = [other for other in self.long if other.speaker != clip.speaker]
        second_speaker = others[create_random(clip, "other speaker").integers(len(others))]
        faults = {
            "echo": degradations.add_echo,
            "reverberation": degradations.add_reverberation,
            "loud music": partial(degradations.add_music, pieces=music),
            "wrong sample rate": degradations.misread_sample_rate,
            "a second voice": lambda x, _: degradations.add_voice(x, second_speaker.audio[1]),
        }
        for name, degrade in faults.items():
            speech = clip.load_cached(name, partial(_extract_degraded_speech, clip, name, degrade))
            self.project_features({"faces": [], "speech": speech})
            synchrony = self.analyze_recording(self.long[clip], speech=speech)
            yield from _list_fault_outcomes(name, synchrony)

    def test_video_faults(self, clip: Clip) -> Outcomes:
        faults = {
            "repeated frames": degradations.repeat_frames,
            "stalls": degradations.stall_frames,
            "covered mouth": degradations.cover_mouth,
        }
        videos = clip.load_cached("faults", partial(_extract_degraded_videos, clip, faults))
        for name, faces in videos.items():
            self.project_features({"faces": faces, "speech": []})
            synchrony = self.analyze_recording(self.long[clip], faces=faces)
            yield from _list_fault_outcomes(name, synchrony)


def _list_fault_outcomes(name: str, synchrony: Synchrony) -> Outcomes:
    for verdict in ("dubbed", "matched"):
        yield f"own voice, {name}: called {verdict}", synchrony.verdict == verdict


def _drop_frames(face: dict, random: np.random.Generator) -> dict:
    """Drop a tenth of the frames, two time steps each, and close the gaps."""
    is_kept = (random.random(len(face["lips"])) >= 0.1).repeat(2)[: len(face["lips"])]
    series = {key: face[key][is_kept] for key in ("lips", "movement", "clarity", "defects")}
    return {**face, **series, "start_step": round(0.9 * face["start_step"])}


def _extract_degraded_speech(clip: Clip, name: str, degrade) -> list[SpeechChunk]:
    start_seconds, samples = clip.audio
    return dubbing_data.extract_speech(start_seconds, degrade(samples, create_random(clip, name)))


def _extract_degraded_videos(clip: Clip, faults: dict) -> dict[str, list]:
    images, fps = dubbing_data.read_images(clip.path, REENCODED_SECONDS, REENCODED_MAX_SIDE)
    degraded = {
        name: degrade(images, fps, create_random(clip, name)) for name, degrade in faults.items()
    }
    return {
        name: dubbing_data.extract_reencoded(frames, fps, REENCODED_CRF)["faces"]
        for name, frames in degraded.items()
    }


def measure_rates(clips: Sequence[Clip]) -> Iterator[list[ErrorRate]]:
    """Yield each measure on all held-out clips, and then on the blind ones if it has any."""
    tested = [clip for clip in clips if clip.label == "genuine" and not clip.is_development]
    experiment = Experiment([clip for clip in clips if clip.is_development], tested)
    pairs = [p for c, each in experiment.genuine.items() for p in extract_pairs(each, c.speaker)]
    scores = Trials().add_pairs(pairs, experiment.matcher).compute_scores(experiment.calibration)
    yield from ([rate] for rate in compute_rates_by_duration(scores, DATA))
    music_paths = [clip.path for clip in clips if clip.label == "music" and clip.is_blind]
    music = [read_audio(path, SAMPLE_RATE_HZ).samples[0] for path in music_paths]
    reencoded = [clip for clip in tested[-REENCODED_MAX_CLIPS:] if clip in experiment.long]
    for test, subset in [
        (experiment.test_genuine_and_swapped, experiment.genuine),
        (experiment.test_localization, experiment.long),
        (experiment.test_timing_faults, experiment.long),
        (partial(experiment.test_audio_faults, music=music), experiment.long),
        (experiment.test_video_faults, reencoded),
    ]:
        hits, blind_hits = defaultdict(list), defaultdict(list)
        for clip in subset:
            for name, is_hit in test(clip):
                hits[name].append(is_hit)
                blind_hits[name] += [is_hit] * clip.is_blind
        for name in hits:
            yield [proportion(name, each[name], DATA) for each in (hits, blind_hits) if each[name]]


def print_rates(*rates: ErrorRate) -> None:
    """Print one row of a Markdown table, named after the first rate."""
    cells = [rates[0].measure]
    for rate in rates:
        interval = " ({:.0%} to {:.0%})".format(*rate.interval) if rate.interval else ""
        cells.append(f"{rate.value:.1%} of {rate.samples}{interval}")
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    for row in measure_rates(
        dubbing_data.list_clips(dubbing_data.create_parser(__doc__).parse_args())
    ):
        print_rates(*row)
