"""Measures `forensix compare` on real recordings and simulated copies of them.

Usage: compare_accuracy.py DATA EVERYDAY WORK development|test [PART...]

The parts are copies, audio, unrelated, transformations, groups and references. WORK caches the
copies and their descriptors; empty it after a change to `descriptors.py` or `fingerprint.py`.
"""

import sys
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import compare_data
from caching import load_cached
from compare_data import COPY_KINDS, Copy
from forensix.comparison import Comparison, compare_with_references
from forensix.comparison.content import find_shared_content
from forensix.comparison.descriptors import Descriptor, compute_descriptor
from forensix.comparison.differences import list_differences
from forensix.comparison.files import compare_content, open_file
from forensix.comparison.fingerprint import compute_fingerprint, decode_fingerprint
from forensix.comparison.grouping import are_related, propose_pairs
from forensix.comparison.results import Difference
from forensix.media import Media
from forensix.training.metrics import proportion

TOLERANCE_SECONDS = 0.2
REFERENCE_COUNT = 8
EXPECTED_TRANSFORMATIONS = {"cropped": "cropped", "mirrored": "mirrored", "captioned": "overlaid"}

outcomes: dict[str, dict[str, bool]] = defaultdict(dict)
"""By measure, then by the name of the case."""


@dataclass(frozen=True)
class Benchmark:
    data: Path
    everyday: Path
    work: Path
    split: str

    def load_copies(self) -> list[Copy]:
        return compare_data.load_copies(self.data, self.everyday, self.work, self.split)

    def list_takes(self) -> list[list[str]]:
        rows = compare_data.read_rows(self.data, self.everyday, self.split)
        return compare_data.list_takes(rows, self.split)

    def describe_file(self, path: str) -> Descriptor:
        cache = self.work / f"{Path(path).name}.pickle"
        return load_cached(cache, lambda: compute_descriptor(Media(path)))

    def fingerprint_file(self, path: str) -> str:
        cache = self.work / f"{Path(path).name}.fingerprint"
        return load_cached(cache, lambda: compute_fingerprint(Media(path)))


def find_differences(a: Descriptor, b: Descriptor) -> list[Difference] | None:
    """Return the differences, or None if the files are unrelated."""
    content = find_shared_content(a, b)
    return list_differences(a, b, content) if content.video or content.audio else None


def is_described(copy: Copy, differences: list[Difference]) -> bool:
    """Return whether `differences` are exactly the copy's edit, within the tolerance."""
    kinds = [difference.kind for difference in differences]
    if copy.kind in (*COPY_KINDS, "upscaled"):
        return not kinds
    if copy.kind in ("reordered", "sped_up"):
        return set(kinds) == {copy.kind}
    if copy.kind == "excerpt" and kinds == ["removed", "removed"]:
        times = differences[0].end, differences[1].start
    elif kinds == [copy.kind]:
        times = differences[0].start, differences[0].end
    else:
        return False
    return max(abs(times[0] - copy.start), abs(times[1] - copy.end)) <= TOLERANCE_SECONDS


def record_copy(streams: str, copy: Copy, a: Descriptor, b: Descriptor) -> None:
    differences, name = find_differences(a, b), Path(copy.path).name
    kind = "unedited copies" if copy.kind in (*COPY_KINDS, "upscaled") else copy.kind
    outcomes[f"{streams}: {kind}, linked"][name] = differences is not None
    is_exact = differences is not None and is_described(copy, differences)
    outcomes[f"{streams}: {kind}, described exactly"][name] = is_exact


def measure_copies(benchmark: Benchmark) -> None:
    for copy in benchmark.load_copies():
        a, b = map(benchmark.describe_file, (copy.source, copy.path))
        record_copy("video files", copy, a, b)
        if copy.kind in (*COPY_KINDS, "removed"):
            record_copy("audio dropped", copy, replace(a, audio=None), replace(b, audio=None))


def measure_audio(benchmark: Benchmark) -> None:
    copies = compare_data.load_audio_copies(*vars(benchmark).values())
    for copy in copies:
        record_copy("audio files", copy, *map(benchmark.describe_file, (copy.source, copy.path)))
    sources = {copy.source: copy.repository for copy in copies}
    pairs = [(a, b) for a, b in combinations(sources, 2) if sources[a] == sources[b]]
    record_unrelated(benchmark, "audio files of one source, unrelated", pairs)


def record_unrelated(benchmark: Benchmark, measure: str, pairs: list[tuple[str, str]]) -> None:
    for pair in pairs:
        differences = find_differences(*map(benchmark.describe_file, pair))
        outcomes[measure][" ".join(Path(path).name for path in pair)] = differences is None


def measure_unrelated(benchmark: Benchmark) -> None:
    takes = [pair for paths in benchmark.list_takes() for pair in combinations(paths, 2)]
    record_unrelated(benchmark, "takes of one scene, unrelated", takes)
    sources = dict.fromkeys(copy.source for copy in benchmark.load_copies())
    record_unrelated(benchmark, "different sources, unrelated", list(combinations(sources, 2)))


def measure_transformations(benchmark: Benchmark) -> None:
    """Compare every third unedited copy with its source, in alternating order."""
    copies = benchmark.load_copies()
    selected = [copy for copy in copies if copy.kind in COPY_KINDS][::3]
    for index, copy in enumerate(selected + [c for c in copies if c.kind == "upscaled"]):
        paths = (copy.source, copy.path)[:: -1 if index % 2 else 1]
        (media_a, a), (media_b, b) = map(open_file, paths)
        empty = Comparison(a=a, b=b, relation="unrelated", summary="")
        result, _ = compare_content(empty, media_a, media_b, *map(benchmark.describe_file, paths))
        name = Path(copy.path).name
        found = {"cropped" if each == "extended" else each for each in result.transformations}
        if expected := EXPECTED_TRANSFORMATIONS.get(copy.kind):
            outcomes[f"transformation named: {expected}"][name] = expected in found
        if copy.kind != "captioned":
            outcomes["no overlay reported without one"][name] = "overlaid" not in found


def measure_groups(benchmark: Benchmark) -> None:
    """Group batches that hold every source, one copy of each, and the takes."""
    copies = benchmark.load_copies()
    sources = list(dict.fromkeys(copy.source for copy in copies))
    takes = [path for paths in benchmark.list_takes() for path in paths if path not in sources]
    for kind in (*COPY_KINDS, "removed", "excerpt"):
        originals = {copy.path: copy.source for copy in copies if copy.kind == kind}
        paths = [*sources, *originals, *takes]
        texts = map(benchmark.fingerprint_file, paths)
        indices = propose_pairs([decode_fingerprint(text) for text in texts])
        pairs = {(paths[i], paths[j]) for i, j in indices}
        for path, source in originals.items():
            descriptors = map(benchmark.describe_file, (source, path))
            is_grouped = (source, path) in pairs and are_related(*descriptors)
            outcomes[f"grouped with its source: {kind}"][Path(path).name] = is_grouped
        decoded = {path for pair in pairs for path in pair}
        counts = len(pairs), len(paths), len(set(takes) & decoded), len(takes)
        print("{}: {} pairs proposed for {} files; {} of {} takes decoded".format(kind, *counts))


def measure_references(benchmark: Benchmark) -> None:
    """Use each phone's first clips as references for its other clips, and for the copies."""
    rows = compare_data.read_rows(benchmark.data, benchmark.everyday, benchmark.split)
    devices = defaultdict(list)
    for row in rows:
        if row["repo"] in compare_data.TAKE_REPOSITORIES[benchmark.split]:
            devices[row["repo"], row["make"], row["model"]].append(row["path"])
    copies = [copy.path for copy in benchmark.load_copies() if copy.kind == "reencoded"][:10]
    for device, paths in devices.items():
        if len(paths) <= REFERENCE_COUNT:
            continue
        with TemporaryDirectory() as directory:
            for path in map(Path, paths[:REFERENCE_COUNT]):
                Path(directory, path.name).symlink_to(path)
            for path in paths[REFERENCE_COUNT:] + copies:
                conclusion = compare_with_references(path, directory).conclusion
                name = f"{Path(path).name} {device[2]}"
                if path in copies:
                    outcomes["references: copy, inconsistent"][name] = conclusion == "inconsistent"
                    continue
                outcomes["references: own clip, consistent"][name] = conclusion == "consistent"
                outcomes["references: own clip, not excluded"][name] = conclusion != "inconsistent"


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    benchmark = Benchmark(*map(Path, sys.argv[1:4]), sys.argv[4])
    parts = {
        "copies": measure_copies,
        "audio": measure_audio,
        "unrelated": measure_unrelated,
        "transformations": measure_transformations,
        "groups": measure_groups,
        "references": measure_references,
    }
    for name in sys.argv[5:] or parts:
        parts[name](benchmark)
        for measure, cases in sorted(outcomes.items()):
            rate = proportion(measure, list(cases.values()), benchmark.split)
            failures = [case for case, is_success in cases.items() if not is_success]
            count = rate.samples - len(failures)
            print(f"{measure}: {count}/{rate.samples} {rate.interval}", *failures[:8], flush=True)
        outcomes.clear()


if __name__ == "__main__":
    main()
