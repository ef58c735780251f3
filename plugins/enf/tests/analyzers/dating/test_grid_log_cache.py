import os
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from forensix_enf.analyzers.dating import cache, sources
from forensix_enf.analyzers.dating.logs import reader, resampling
from forensix_enf.settings import ClockOptions

TEXT = "time,Hz\n" + "".join(
    f"2024-08-19 12:00:{second:02},50.0{second:02}\n" for second in range(60)
)


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """The cache's directory."""
    monkeypatch.setenv("FORENSIX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "enf-logs"


def read_log(path, text=None, timezone=None):
    """Read `path` as a new process would."""
    if text:
        path.write_text(text)
    sources._read_files.cache_clear()
    return sources.read_references([path], ClockOptions.from_strings(timezone, None, None))[0]


@pytest.mark.parametrize("timezone", [None, "Europe/Berlin", "+01:30"])
def test_a_copy_of_an_archive_is_not_parsed_again(entries, tmp_path, monkeypatch, timezone):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("2024/log.csv", TEXT)
    parsed = read_log(tmp_path / "a.zip", timezone=timezone)
    monkeypatch.delattr(reader, "read_log")
    cached = read_log((tmp_path / "a.zip").rename(tmp_path / "b.zip"), timezone=timezone)
    assert cached.path == tmp_path / "b.zip/2024/log.csv"
    np.testing.assert_array_equal(cached.deviations, parsed.deviations)
    assert vars(replace(cached, path=parsed.path, deviations=0)) == vars(
        replace(parsed, deviations=0)
    )


def test_an_edit_that_keeps_the_size_and_date_is_noticed(entries, tmp_path):
    path = tmp_path / "log.csv"
    read_log(path, TEXT)
    status = path.stat()
    path.write_text(TEXT.replace("50.000", "49.999"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert read_log(path).deviations[0] == pytest.approx(-0.001)


def test_options_are_part_of_the_key(entries, tmp_path):
    read_log(tmp_path / "log.csv", TEXT, "Europe/Berlin")
    assert str(read_log(tmp_path / "log.csv", timezone="Asia/Tokyo").clock.zone) == "Asia/Tokyo"


@pytest.mark.parametrize("kept_bytes", [0, 100, None])
def test_a_damaged_entry_is_replaced(entries, tmp_path, kept_bytes):
    expected = read_log(tmp_path / "log.csv", TEXT).deviations
    (entry,) = entries.iterdir()
    content = entry.read_bytes()
    entry.write_bytes(content.replace(expected[1:2].tobytes(), bytes(4))[:kept_bytes])
    np.testing.assert_array_equal(read_log(tmp_path / "log.csv").deviations, expected)
    assert entry.read_bytes() == content


def test_the_least_recently_used_entry_is_evicted(entries, tmp_path, monkeypatch):
    read_log(tmp_path / "old.csv", TEXT)
    (oldest,) = entries.iterdir()
    os.utime(oldest, (0, 0))
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 2 * oldest.stat().st_size)
    for day in "20", "21":
        read_log(tmp_path / f"{day}.csv", TEXT.replace("-19", f"-{day}"))
    assert len(list(entries.iterdir())) == 2
    assert not oldest.exists()


def test_an_unwritable_cache_is_no_error(entries, tmp_path):
    entries.parent.touch()
    assert len(read_log(tmp_path / "log.csv", TEXT).deviations) == 60


@pytest.mark.parametrize("chunk_length", [1, 2, 7])
def test_chunks_do_not_change_the_series(monkeypatch, chunk_length):
    random = np.random.default_rng(0)
    positions = 0.7 + np.cumsum(np.r_[0, random.choice([1, 1, 1, 1, 3, 9], 200)])
    deviations = random.choice([0, 0.001, 0.002, 0.1, -0.1], len(positions)).astype(np.float32)
    expected = resampling.resample_series(positions, deviations, 1)
    monkeypatch.setattr(resampling, "CHUNK_LENGTH", chunk_length)
    np.testing.assert_array_equal(resampling.resample_series(positions, deviations, 1), expected)
