"""Times the commands around `analyze`, on a usual input and on one ten times as large.

Usage: speed_commands.py DATA EVERYDAY SCRATCH [--prepare] [JOB...]

Each command runs once through the CLI, start-up included, and once through the API in this
process, after its imports. `--prepare` only writes the inputs, which needs the `ffmpeg` program.
"""

import argparse
import hashlib
import os
import resource
import shutil
import subprocess
import sys
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import forensix
from compare_data import build_splice_filter, read_rows, run_ffmpeg
from forensix.batch.case_report import write_case_report
from forensix.batch.catalog import list_report_files
from forensix.batch.extraction import extract_parts
from forensix.batch.messages import Request
from forensix.batch.paths import set_evidence_path
from forensix.batch.report_store import ReportStore
from forensix.batch.verification import verify_reports
from forensix.comparison.fingerprint import decode_fingerprint
from forensix.downloads import get_downloads_directory
from forensix.results import Report
from forensix.utils.progress import Listener, use_listener

FORENSIX = (sys.executable, "-m", "forensix_cli.cli")
VIDEO = "videos/502965ac2879.mp4"  # 854x480, with speech
ROOM = "enf/mic/spcup_G_practice7.flac"
HUM, LOG = "enf/pairs/whu001_mic.flac", "enf/logs/whu_reference_track.csv"
VIDEO_SECONDS, AUDIO_SECONDS = (10, 100), (40, 400)
INDEX_SIZES, PDF_SIZES = (300, 3000), (30, 300)
DISTINCT_REPORTS = 10
DAY_SECONDS = 86400


@dataclass(frozen=True)
class Inputs:
    """Each input is made once, and kept in `scratch`."""

    data: Path
    everyday: Path
    scratch: Path

    def make_video(self, seconds: int) -> Path:
        source = self.everyday / VIDEO
        return self._encode(f"{seconds}.mp4", "-i", source, "-t", seconds, "-c", "copy")

    def make_audio(self, seconds: int) -> Path:
        source = self.data / ROOM
        return self._encode(f"{seconds}.m4a", "-i", source, "-t", seconds, "-ar", 44100)

    def make_copy(self, source: Path, seconds: int) -> Path:
        """Re-encode `source` without one second from its middle."""
        ranges = [(0, seconds / 2), (seconds / 2 + 1.003, seconds)]
        options = ["-af", build_splice_filter(ranges, "a"), "-aac_coder", "fast"]
        if source.suffix == ".mp4":
            video_filter = f"scale=640:360,{build_splice_filter(ranges, '')}"
            options += ["-vf", video_filter, "-preset", "superfast"]
        return self._encode(f"copy-{source.name}", "-i", source, *options)

    def make_batch(self, size: int) -> Path:
        """Return a directory of `size` reports: those on a few real files, under other hashes."""
        directory = self.scratch / f"batch-{size}"
        if not directory.exists():
            templates = [
                Report.from_json(path.read_bytes())
                for path in list_report_files(self._analyze_examples())
            ]
            directory.mkdir()
            for number in range(size):
                report = _disguise_report(templates[number % len(templates)], number)
                name = f"{Path(report.file.path).name}-{number:012x}.json"
                (directory / name).write_text(report.to_json(sections=True))
        return directory

    def make_year_of_log(self) -> Path:
        """Noise with the real log's spectrum, and the real log itself from 1 July."""
        import polars as pl

        if not (path := self.scratch / "year.csv").exists():
            real = pl.read_csv(self.data / LOG, comment_prefix="#")[:, -1].to_numpy()
            generator, spectrum = np.random.default_rng(0), np.fft.rfft(real - real.mean())
            phases = (np.exp(2j * np.pi * generator.random(len(spectrum))) for _ in range(400))
            hz = 50 + np.concatenate([np.fft.irfft(spectrum * each) for each in phases])
            hz = hz[: 365 * DAY_SECONDS]
            hz[181 * DAY_SECONDS :][: len(real)] = real
            times = np.datetime64("2023-01-01", "ms") + 1000 * np.arange(len(hz))
            table = pl.DataFrame({"time": times, "Hz": hz})
            table.write_csv(path, datetime_format="%Y-%m-%d %H:%M:%S", float_precision=4)
        return path

    def make_hum_clip(self) -> Path:
        return self._encode("hum.flac", "-ss", 180, "-t", 120, "-i", self.data / HUM)

    def get_empty_directory(self, name: str) -> Path:
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return self.scratch / name

    def _analyze_examples(self) -> Path:
        directory = self.scratch / "examples"
        if not directory.exists():
            rows = read_rows(self.data, self.everyday, "test")
            paths = {r["repo"]: r["path"] for r in rows if 3 < float(r["duration_s"] or 0) < 8}
            run_command("analyze", *list(paths.values())[:DISTINCT_REPORTS], "--out", directory)
        return directory

    def _encode(self, name: str, *arguments: object) -> Path:
        if not (path := self.scratch / name).exists():
            run_ffmpeg(*arguments, partial := self.scratch / f"partial{path.suffix}")
            partial.rename(path)
        return path


def _disguise_report(report: Report, number: int) -> Report:
    """Return `report` as that of another file, which is unrelated to all others."""
    digest = hashlib.sha256(str(number).encode())
    hashes = decode_fingerprint(report.fingerprint or "") ^ np.frombuffer(digest.digest(), "<u8")[0]
    path = Path(report.file.path)
    report = set_evidence_path(report, str(path.with_stem(f"{path.stem}-{number}")))
    return replace(
        report,
        file=replace(report.file, sha256=digest.hexdigest()),
        fingerprint=f"1:{b64encode(hashes.tobytes()).decode()}",
    )


class _SilentListener(Listener):
    def warn(self, message: str) -> None:
        pass


def run_command(*arguments: object) -> None:
    subprocess.run([*FORENSIX, *map(str, arguments)], check=True, capture_output=True)


def time_call(function: Callable[[], object]) -> str:
    """Return the CPU time of `function`, subprocesses included, and its wall time."""

    def read_clocks() -> np.ndarray:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_seconds = time.process_time() + children.ru_utime + children.ru_stime
        return np.array([cpu_seconds, time.perf_counter()])

    start = read_clocks()
    function()
    return "{:.2f} s ({:.2f} s)".format(*(read_clocks() - start))


def print_timing(job: str, arguments: list[object], call: Callable[[], object] | None) -> None:
    cli_timing = time_call(lambda: run_command(*arguments))
    print(f"| {job} | {cli_timing} | {time_call(call) if call else ''} |", flush=True)


def measure_compare(inputs: Inputs) -> None:
    sources = [(inputs.make_video(seconds), seconds) for seconds in VIDEO_SECONDS]
    sources += [(inputs.make_audio(seconds), seconds) for seconds in AUDIO_SECONDS]
    for source, seconds in sources:
        pair = source, inputs.make_copy(source, seconds)
        job = f"`compare`, {seconds} s of {source.suffix[1:].upper()}"
        print_timing(job, ["compare", *pair], lambda pair=pair: forensix.compare(*pair))


def measure_extract(inputs: Inputs) -> None:
    sources = [("keyframes", inputs.make_video(seconds), seconds) for seconds in VIDEO_SECONDS]
    sources += [("findings", inputs.make_copy(inputs.make_audio(s), s), s) for s in AUDIO_SECONDS]
    for part, path, seconds in sources:
        parts = {name: name == part for name in ("keyframes", "findings", "hidden")}
        paths = extract_parts(path, inputs.get_empty_directory("api"), Request(), **parts)
        arguments = ["extract", path, f"--{part}", "--out", inputs.get_empty_directory("cli")]
        print_timing(f"`extract --{part}`, {seconds} s", arguments, lambda p=paths: list(p))


def measure_verify(inputs: Inputs) -> None:
    for seconds in VIDEO_SECONDS:
        path, directory = inputs.make_video(seconds), inputs.get_empty_directory("cli")
        print_timing(f"`analyze --json`, {seconds} s", ["analyze", path, "--json"], None)
        print_timing(f"`analyze --out`, {seconds} s", ["analyze", path, "--out", directory], None)
        results = verify_reports([directory], None, {}, {})
        print_timing(f"`verify`, {seconds} s", ["verify", directory], lambda r=results: list(r))


def measure_index(inputs: Inputs) -> None:
    """Add one short recording to a batch, which writes the index again."""
    for size in INDEX_SIZES:
        directory = inputs.make_batch(size)
        for path in directory.glob("hum.flac-*"):
            path.unlink()
        print_timing(
            f"`analyze --out` of one more file, {size:,} reports",
            ["analyze", inputs.make_hum_clip(), "--plugins", "provenance", "--out", directory],
            lambda directory=directory: ReportStore(directory, []).write_index({}),
        )


def measure_report(inputs: Inputs) -> None:
    for size in PDF_SIZES:
        paths = inputs.make_batch(size), inputs.scratch / "case.pdf"
        call = (lambda paths=paths: write_case_report(*paths)) if size == PDF_SIZES[0] else None
        print_timing(f"`report`, {size} items", ["report", paths[0], "--pdf", paths[1]], call)


def measure_match(inputs: Inputs) -> None:
    arguments = ["enf", "match", inputs.make_hum_clip(), "--reference", inputs.make_year_of_log()]
    print_timing("`enf match`, a year of log", arguments, None)
    print_timing("The same, repeated", arguments, None)


def prepare_inputs(inputs: Inputs) -> None:
    for seconds in VIDEO_SECONDS:
        inputs.make_copy(inputs.make_video(seconds), seconds)
    for seconds in AUDIO_SECONDS:
        inputs.make_copy(inputs.make_audio(seconds), seconds)
    for size in (*INDEX_SIZES, *PDF_SIZES):
        inputs.make_batch(size)
    inputs.make_hum_clip()
    inputs.make_year_of_log()


JOBS = {
    "compare": measure_compare,
    "extract": measure_extract,
    "verify": measure_verify,
    "index": measure_index,
    "report": measure_report,
    "match": measure_match,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "everyday", "scratch"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("jobs", nargs="*", choices=JOBS)
    options = parser.parse_intermixed_args()
    inputs = Inputs(options.data, options.everyday, options.scratch)
    inputs.scratch.mkdir(parents=True, exist_ok=True)
    os.environ["FORENSIX_DOWNLOADS"] = str(get_downloads_directory())
    os.environ["FORENSIX_CACHE"] = str(inputs.get_empty_directory("cache"))
    prepare_inputs(inputs)
    if not options.prepare:
        print("| Job | CLI: CPU (wall) | API: CPU (wall) |\n|---|---|---|")
        with use_listener(_SilentListener()):
            for name in options.jobs or JOBS:
                JOBS[name](inputs)


if __name__ == "__main__":
    main()
