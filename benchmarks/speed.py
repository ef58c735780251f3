"""Whole commands beside their baselines, with peak memory: `make bench DATA=DIRECTORY`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from speed_inputs import Inputs

FORENSIX = (sys.executable, "-m", "forensix_cli.cli")
BASELINE = (sys.executable, Path(__file__).with_name("speed_baselines.py"))
REPEAT_SECONDS, MAX_RUNS = 10, 3
FOUR_DETECTORS = "camera_model,dubbing,enf,provenance"
FIVE_DETECTORS = f"{FOUR_DETECTORS},splice"


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def get_result(self, plugin: str) -> dict:
        return json.loads(self.output)["results"][plugin]


def time_once(*command: object) -> Timing:
    """The memory is that of the largest process, which for forensix is its worker."""
    with tempfile.TemporaryFile("w+") as output:
        start_time = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start_time
        if status:
            sys.exit(f"failed: {command}")
        output.seek(0)
        return Timing(seconds, usage.ru_maxrss / 1024, output.read())


@cache
def time_command(*command: object) -> Timing:
    """The fastest of a few runs; a slow command runs once."""
    runs = [time_once(*command)]
    while len(runs) < MAX_RUNS and sum(run.seconds for run in runs) < REPEAT_SECONDS:
        runs.append(time_once(*command))
    return min(runs)


def time_analysis(path: Path, plugins: str, *options: object) -> Timing:
    return time_command(*FORENSIX, "analyze", path, "--json", "--plugins", plugins, *options)


def print_speedup(job: str, timing: Timing, baseline: Timing) -> None:
    print(f"| {job} | {timing} | {baseline} | {baseline.seconds / timing.seconds:.1f}x as fast |")


def print_time_ratio(job: str, timing: Timing, other: Timing) -> None:
    print(f"| {job} | {timing} | {other} | {timing.seconds / other.seconds:.2f}x the time |")


def measure_camera(inputs: Inputs) -> None:
    model = inputs.train_model("camera_model", "late-ee192")
    arguments = ("camera_model", "--model", f"camera_model={model}")
    all_patches = ("--set", "camera_model.stop_early=false")
    videos = (
        inputs.make_reference_scene_minute(),
        inputs.make_minute(),
        inputs.make_exported_minute(),
    )
    for name, video in zip(("familiar scene", "new scene", "long GOP"), videos, strict=True):
        baseline = time_command(*BASELINE, "classify_camera", video, model)
        print_speedup(
            f"camera_model late-ee192, {name}", time_analysis(video, *arguments), baseline
        )
        print_speedup(
            "the same, all 500 pairs", time_analysis(video, *arguments, *all_patches), baseline
        )
    for video in (*videos, inputs.make_other_camera_clip()):
        votes = time_analysis(video, *arguments).get_result("camera_model")["details"]["content"][
            "patch_votes"
        ]
        plain = time_command(*BASELINE, "classify_camera", video, model).output.strip()
        print(f"| verdict on {video.name} | {max(votes, key=votes.get)} | {plain} | |")


def measure_provenance(inputs: Inputs) -> None:
    model, video = inputs.train_model("provenance", "multiframe"), inputs.make_minute()
    arguments = ("provenance", "--model", f"provenance={model}")
    baseline = time_command(*BASELINE, "classify_platform", video, model)
    print_speedup("provenance multiframe", time_analysis(video, *arguments), baseline)
    alone = time_analysis(video, *arguments, "--set", "provenance.double_compression=false")
    print_speedup("the same, without double compression", alone, baseline)


def measure_enf(inputs: Inputs) -> None:
    for name, path in (("10 minutes", inputs.hum), ("an hour", inputs.make_hour_of_hum())):
        track = inputs.scratch / f"{path.stem}.csv"
        track.unlink(missing_ok=True)
        timing = time_command(*FORENSIX, "enf", "extract", path, "--out", track)
        print_speedup(
            f"enf extract, {name}; libhum",
            timing,
            time_command(*BASELINE, "extract_with_libhum", path),
        )
    hour = inputs.make_long_audio(1)
    print_time_ratio(
        "enf, an hour of AAC",
        time_analysis(hour, "enf"),
        time_command(*BASELINE, "decode_audio", hour),
    )


def measure_decoding(inputs: Inputs) -> None:
    for name, video, expected in (
        ("no face or speech", inputs.make_faceless_minute(), False),
        ("a talking face", inputs.make_minute(), True),
    ):
        ffmpeg = time_command("ffmpeg", "-v", "error", "-i", video, "-f", "null", "-")
        for detectors, plugins in (("four", FOUR_DETECTORS), ("five", FIVE_DETECTORS)):
            timing = time_analysis(video, plugins)
            assert (timing.get_result("dubbing")["status"] != "not_applicable") == expected
            print_time_ratio(f"{detectors} detectors, {name}; ffmpeg", timing, ffmpeg)


def measure_everyday(inputs: Inputs) -> None:
    """Time real files, beside the release if there is one."""
    directory = inputs.make_everyday_directory(100)
    for path in (directory, *inputs.select_ten_second_clips()):
        timing = time_analysis(path, FOUR_DETECTORS)
        if inputs.release:
            release = time_command(inputs.release, "analyze", path, "--json")
            print_speedup(f"four detectors, {path.name}; the release", timing, release)
        print_time_ratio(f"five and four, {path.name}", time_analysis(path, FIVE_DETECTORS), timing)


def measure_training(inputs: Inputs) -> None:
    runs = (
        time_once(*BASELINE, "time_epoch", inputs.make_references(), variant)
        for variant in ("ours", "plain")
    )
    epochs = (run._replace(seconds=float(run.output.split()[-1])) for run in runs)
    print_speedup("an epoch of training", *epochs)


def measure_scaling(inputs: Inputs) -> None:
    for job, large, small in (
        ("audio, 60 and 6 minutes", inputs.make_long_audio(1), inputs.make_long_audio(0.1)),
        ("video, 350 s and 35 s", inputs.make_looped_clip(50), inputs.make_looped_clip(5)),
        ("40 files and 4", inputs.make_directory(40), inputs.make_directory(4)),
    ):
        print_time_ratio(job, *(time_analysis(path, FIVE_DETECTORS) for path in (large, small)))


def measure_interfaces(inputs: Inputs) -> None:
    """Time an analysis through the API and the command line."""
    for path in (inputs.get_short_clip(), inputs.make_4k_video(), inputs.make_long_audio(1)):
        api = time_command(
            sys.executable, "-c", f"import forensix; forensix.analyze({str(path)!r})"
        )
        print_time_ratio(f"API and CLI, {path.name}", api, time_analysis(path, FIVE_DETECTORS))


if __name__ == "__main__":
    jobs = {name[len("measure_") :]: f for name, f in globals().items() if "measure_" in name}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory with camera/, dubbing/ and enf/")
    parser.add_argument("scratch", type=Path, help="where the inputs and models are kept")
    parser.add_argument("jobs", nargs="*", help=f"some of: {', '.join(jobs)}")
    parser.add_argument("--everyday", type=Path, help="the directory of whole everyday files")
    parser.add_argument("--release", type=Path, help="the forensix program of release 0.1.0")
    options = parser.parse_args()
    if not options.everyday:
        del jobs["everyday"]
    if unknown := set(options.jobs) - set(jobs):
        parser.error(f"unknown jobs, or no --everyday: {', '.join(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    print("| Job | forensix | Beside | Ratio |\n|---|---|---|---|")
    for job in options.jobs or jobs:
        jobs[job](Inputs(options.data, options.scratch, options.everyday, options.release))
