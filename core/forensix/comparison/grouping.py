"""Groups of related files in a batch, found without comparing all pairs."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

import forensix
from forensix.comparison.content import find_shared_content
from forensix.comparison.descriptors import Descriptor, compute_descriptor
from forensix.comparison.fingerprint import HASH_BITS, Hashes, decode_fingerprint
from forensix.comparison.streams import have_same_streams
from forensix.errors import ForensixError
from forensix.media import Media
from forensix.utils import progress
from forensix.utils.cpu import get_thread_count
from forensix.utils.files import get_cache_directory, get_cached_sha256, write_atomically
from forensix.utils.processes import consume_in_subprocess

type Pair = tuple[str, str]

_TABLE_COUNT, _KEY_BITS = 24, 20
_BUCKET_MODULUS, _RANK_MASK = np.uint64(2**32 - 5), np.uint64(2**32 - 1)  # the former is prime
_MAX_BUCKET_NEIGHBORS = 8  # keeps the number of compared hashes linear in the number of files
_MAX_HAMMING_DISTANCE = 5
_MIN_SHARED_HASHES = 3
_MAX_CANDIDATES_PER_FILE = 3
# Less than this is a shared logo, jingle or end card.
_MIN_SHARED_FRACTION, _MIN_SHARED_SECONDS = 0.5, 10.0
_CACHED_DESCRIPTORS = 32


def group_related_files(
    fingerprints: Mapping[str, str], paths: Mapping[str, Path]
) -> list[list[str]]:
    """Return the groups of two or more files that share a recording. Keys are SHA-256 hashes.

    Only the pairs that `fingerprints` propose are decoded, in subprocesses, from `paths`. Each
    result is cached, so a later call needs neither the time nor the files.
    """
    keys = sorted(fingerprints)
    hashes = [decode_fingerprint(fingerprints[key]) for key in keys]
    candidates = [(keys[i], keys[j]) for i, j in propose_pairs(hashes)]
    cached = [pair for pair in candidates if _get_cache_path(*pair).is_file()]
    results = {pair: _get_cache_path(*pair).read_text() == str(True) for pair in cached}
    pending = [pair for pair in candidates if pair not in results and paths.keys() >= set(pair)]
    batches = [[{key: paths[key] for key in pair} for pair in b] for b in _split_pairs(pending)]
    with ThreadPoolExecutor(get_thread_count()) as executor:
        for future in [executor.submit(consume_in_subprocess, _confirm_pairs, b) for b in batches]:
            try:
                results |= future.result()
            except ForensixError as error:
                progress.emit_warning(f"related files may be missing from their groups: {error}")
    return _find_components(filter(results.get, candidates))


def _find_components(pairs: Iterable[Pair]) -> list[list[str]]:
    """Return the connected components of the graph whose edges are `pairs`, in sorted order."""
    components: dict[str, set[str]] = {}
    for pair in pairs:
        smaller, larger = sorted((components.setdefault(key, {key}) for key in pair), key=len)
        larger |= smaller
        components |= dict.fromkeys(smaller, larger)
    return sorted(map(sorted, {id(each): each for each in components.values()}.values()))


def _split_pairs(pairs: Sequence[Pair]) -> list[list[Pair]]:
    """Return a batch for each core. A component stays in one, so its files are decoded once."""
    roots = {key: component[0] for component in _find_components(pairs) for key in component}
    pairs_by_root = defaultdict(list)
    for pair in pairs:
        pairs_by_root[roots[pair[0]]].append(pair)
    batches: list[list[Pair]] = [[] for _ in range(get_thread_count())]
    for component in sorted(pairs_by_root.values(), key=len, reverse=True):
        min(batches, key=len).extend(component)
    return [batch for batch in batches if batch]


def propose_pairs(fingerprints: Sequence[Hashes]) -> list[tuple[int, int]]:
    """Return, for each fingerprint, the few others that share the most hashes with it."""
    counts = count_shared_hashes(fingerprints)
    ranks = Counter[int]()
    pairs = []
    for pair, count in counts.most_common():
        if count >= _MIN_SHARED_HASHES and min(ranks[i] for i in pair) < _MAX_CANDIDATES_PER_FILE:
            pairs.append(pair)
            ranks.update(pair)
    return sorted(pairs)


def count_shared_hashes(fingerprints: Sequence[Hashes]) -> Counter[tuple[int, int]]:
    """Count the near-equal hashes of each pair of fingerprints, by bit-sampling hash tables."""
    hashes = np.concatenate([np.empty(0, np.uint64), *fingerprints])
    owners = np.repeat(np.arange(len(fingerprints)), [len(each) for each in fingerprints])
    generator = np.random.default_rng(0)
    collisions = np.empty(0, np.int64)
    for _ in range(_TABLE_COUNT):
        mask = sum(1 << int(bit) for bit in generator.choice(HASH_BITS, _KEY_BITS, replace=False))
        order = generator.permutation(len(hashes))  # varies the neighbours in a full bucket
        # One sort of (bucket, rank) packed in 64 bits is much faster than a stable argsort.
        buckets = (hashes[order] & np.uint64(mask)) % _BUCKET_MODULUS << np.uint64(32)
        order = order[np.sort(buckets | np.arange(len(order), dtype=np.uint64)) & _RANK_MASK]
        ordered, found = hashes[order], [collisions]
        for step in range(1, _MAX_BUCKET_NEIGHBORS + 1):
            distances = np.bitwise_count(ordered[:-step] ^ ordered[step:])
            near = np.flatnonzero(distances <= _MAX_HAMMING_DISTANCE)
            near = near[owners[order[near]] != owners[order[near + step]]]
            first, second = order[near], order[near + step]
            for own, other in (first, second), (second, first):
                found.append(own * len(fingerprints) + owners[other])
        collisions = np.unique(np.concatenate(found))  # a hash counts once for each other file
    indices, others = np.divmod(collisions, max(len(fingerprints), 1))
    counts = Counter(zip(owners[indices].tolist(), others.tolist(), strict=True))
    # The smaller direction discounts a repeated pattern that matches one hash many times.
    return Counter({(i, j): min(count, counts[j, i]) for (i, j), count in counts.items() if i < j})


def are_related(a: Descriptor, b: Descriptor) -> bool:
    """Return whether much of the shorter file is shared. Two videos must share their video."""
    content = find_shared_content(a, b)
    matcher = content.video_matcher or content.audio_matcher
    if not matcher:
        return False
    shared = sum(s.duration for s in (content.video if content.video_matcher else content.audio))
    shorter = min(matcher.a.duration, matcher.b.duration)
    return shared >= min(_MIN_SHARED_FRACTION * shorter, _MIN_SHARED_SECONDS)


def _confirm_pairs(pairs: Iterator[dict[str, Path]]) -> dict[Pair, bool]:
    """Compare each pair of paths by SHA-256, unless a path now holds another file."""

    @lru_cache(_CACHED_DESCRIPTORS)
    def describe_file(path: Path) -> Descriptor:
        return compute_descriptor(Media(path))

    results = {}
    for pair in pairs:
        (key_a, a), (key_b, b) = pair.items()
        # The analysis has reported an unreadable file, and the cache is optional.
        with suppress(ForensixError, OSError):
            if all(get_cached_sha256(path) == key for key, path in pair.items()):
                is_remux = have_same_streams(Media(a), Media(b))
                results[key_a, key_b] = is_remux or are_related(describe_file(a), describe_file(b))
                write_atomically(_get_cache_path(key_a, key_b), str(results[key_a, key_b]))
    return results


def _get_cache_path(sha256_a: str, sha256_b: str) -> Path:
    key = hashlib.sha256(f"{forensix.__version__} {sha256_a} {sha256_b}".encode())
    return get_cache_directory() / "related" / key.hexdigest()
