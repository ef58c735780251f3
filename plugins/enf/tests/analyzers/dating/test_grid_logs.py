import gzip
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest

from forensix.errors import ForensixError, UsageError
from forensix_enf.analyzers.dating.sources import read_references
from forensix_enf.settings import ClockOptions

START = datetime(2024, 8, 19, 12, 58, 30)
DEVIATIONS_HZ = np.round(0.02 * np.sin(np.arange(200) / 9) + 0.004, 3)
TIMES = [START + timedelta(seconds=second) for second in range(len(DEVIATIONS_HZ))]
ISO = "{t:%Y-%m-%d %H:%M:%S},{hz}"


def format_rows(form=ISO, times=TIMES):
    return [
        form.format(
            t=time,
            hz=f"{50 + offset:.3f}",
            comma=f"{50 + offset:.3f}".replace(".", ","),
            mhz=round(1000 * offset),
            row=row,
            unix=(time - datetime(1970, 1, 1)).total_seconds(),
            serial=(time - datetime(1899, 12, 30)) / timedelta(days=1),
        )
        for row, (time, offset) in enumerate(
            zip(times, np.resize(DEVIATIONS_HZ, len(times)), strict=True)
        )
    ]


@pytest.fixture
def read_log(tmp_path):
    def read_lines(lines, timezone=None, date_order=None, start=None, end="\n", log_zone=None):
        path = tmp_path / f"log [{len(list(tmp_path.iterdir()))}].csv"
        path.write_bytes(end.join(lines).encode(errors="surrogateescape"))
        return read_references(
            [path], ClockOptions.from_strings(timezone, date_order, start, log_zone)
        )[0]

    return read_lines


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("time,Hz", ISO),
        ("", ISO),
        ("\ufeffsep=;\nNetzfrequenz 2024\n\nZeit;f\n;Hz", "{t:%d.%m.%Y %H:%M:%S};{comma};"),
        ("Exported,2024-09-01 10:00\ntime,Hz", '"{t:%Y/%m/%d %H:%M:%S}","{comma}"\n'),
        ("date\ttime\tf", "{t:%m/%d/%Y}\t{t:%I:%M:%S %p}\t{hz}"),
        ("frequency,time,phase,d", "{hz}, {t:%d.%m.%Y %H:%M:%S}, {mhz}.5, 7.0"),
        ("HDR,SYSTEM FREQUENCY DATA", "FREQ,{t:%Y%m%d%H%M%S},{hz}"),
        ("", "{t:%Y-%m-%dT%H:%M:%S}.000,{mhz}"),
        ("", "{t:%d-%b-%y %H:%M:%S};{hz} Hz"),
        ("", '"{t:%B %d, %Y %H:%M:%S}",{hz}'),
        ("", "{t:%Y-%m-%d %H:%M:%S} {hz}"),
        ("", "{t:%m/%d/%Y %I:%M:%S %p} {hz}"),
        ("Date Time Frequency (Hz)", "  {t:%a %b %d %Y}   {t:%H:%M:%S}   {hz} Hz"),
        ("", "{t:%d %B %Y %H:%M:%S} {mhz}"),
        ("", "{t:%m/%d/%Y},{t:%I:%M:%S},{t:%p},{hz}"),
        ("Heure;Fr\udce9quence", "{t:%F %T};{hz}"),
        ("time,Hz,status", "{t:%F %T},{hz},OK"),
        ("n,time,Hz", "{row},{serial:.8f},{hz}"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_layouts_give_the_same_log(read_log, header, form, end):
    log = read_log([header, *format_rows(form), "FTR,200"], end=end)
    np.testing.assert_allclose(log.deviations, DEVIATIONS_HZ, atol=1e-6)
    assert log.clock.get_time(0).replace(tzinfo=None) == START


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("{t:%Y-%m-%dT%H:%M:%S}Z,{hz}", "2024-08-19T13:58:30+01:00"),
        ("{t:%Y-%m-%d %H:%M:%S} +0200,{hz}", "2024-08-19T11:58:30+01:00"),
        ("{t:%Y-%m-%d %H:%M:%S} UTC,{hz}", "2024-08-19T13:58:30+01:00"),
        ("{unix:.0f},{hz}", "2024-08-19T13:58:30+01:00"),
        ("{unix:.0f}000,{hz}", "2024-08-19T13:58:30+01:00"),
        (ISO, "2024-08-19T12:58:30+01:00"),
    ],
)
def test_a_zone_names_a_naive_clock_and_converts_an_absolute_one(read_log, form, expected):
    assert read_log(format_rows(form), "Europe/London").clock.get_time(0).isoformat() == expected


@pytest.mark.parametrize("form", ["{row},{hz}", "{hz}", "{comma}", "{t:%H:%M:%S};{hz}"])
def test_a_log_without_dates_takes_its_start_from_the_option(read_log, form):
    assert read_log(format_rows(form)).clock is None
    log = read_log(format_rows(form), start="2022-07-31 08:00")
    np.testing.assert_allclose(log.deviations, DEVIATIONS_HZ, atol=1e-6)
    assert log.clock.get_time(90) == datetime(2022, 7, 31, 8, 1, 30)


def test_the_start_is_that_of_the_first_row_whatever_is_missing_later(read_log):
    lines = ["0,n/a", "1,", *format_rows("{row},{hz}")[2:], "100000,50.01", "100001,50.02"]
    log = read_log(lines, start="2022-07-31 08:00")
    assert log.clock.get_time(0) == datetime(2022, 7, 31, 8, 0, 2)
    assert log.clock.get_time(len(log.deviations) - 1) == datetime(2022, 8, 1, 11, 46, 41)


def test_descending_and_overlapping_rows_are_sorted(read_log):
    for lines in (format_rows()[::-1], format_rows()[80:] + format_rows()[:120]):
        np.testing.assert_allclose(read_log(lines).deviations, DEVIATIONS_HZ, atol=1e-6)


def test_gaps_stay_holes_and_glitches_are_bridged(read_log):
    lines = format_rows()
    for row, value in {10: "", 20: "#N/A", 30: "0", 40: "50.9", 50: "inf"}.items():
        lines[row] = f"{TIMES[row]},{value}"
    log = read_log(lines[:100] + lines[130:])
    assert np.flatnonzero(np.isnan(log.deviations)).tolist() == list(range(100, 130))
    assert np.nanmax(np.abs(log.deviations - DEVIATIONS_HZ)) < 0.0015


def test_a_long_gap_costs_no_memory_and_keeps_the_dates(read_log):
    later = [time + timedelta(days=3000) for time in TIMES]
    log = read_log(format_rows(times=TIMES + later))
    assert len(log.deviations) < 86400
    assert log.clock.get_time(len(log.deviations) - 1) == later[-1]
    assert log.timeline.get_reading(len(log.deviations) - 1) == (later[-1] - START).total_seconds()


def test_fast_and_slow_logs_come_out_by_the_second(read_log):
    fast = read_log(
        format_rows("{t:%F %T.%f},{hz}", [START + timedelta(seconds=n / 10) for n in range(200)])
    )
    np.testing.assert_allclose(fast.deviations, DEVIATIONS_HZ.reshape(-1, 10).mean(1), atol=1e-6)
    slow = read_log(format_rows()[::10])
    assert slow.step == 10
    np.testing.assert_allclose(slow.deviations[::10], DEVIATIONS_HZ[::10], atol=1e-6)


def test_an_ambiguous_date_order_is_asked_for(read_log):
    lines = format_rows("02/01/2024 {t:%H:%M:%S},{hz}")
    with pytest.raises(UsageError, match=r"02/01/2024.*--date-order"):
        read_log(lines)
    assert read_log(lines, date_order="dmy").clock.get_time(0).month == 1
    assert read_log(lines, date_order="mdy").clock.get_time(0).month == 2
    with pytest.raises(UsageError, match="do not fit mdy"):
        read_log(format_rows("{t:%d/%m/%Y %H:%M:%S},{hz}"), date_order="mdy")


def test_a_repeated_hour_needs_the_zone_only_for_a_match_inside_it(read_log):
    hour = timedelta(hours=1)
    steady = [datetime(2023, 10, 29, 1) + timedelta(seconds=10 * n) for n in range(4 * 360)]
    lines = format_rows(times=steady[:720] + [time - hour for time in steady[720:]])
    naive, zoned = read_log(lines), read_log(lines, "Europe/Berlin")
    assert np.isfinite(naive.deviations).sum() == 4 * 3600 - 9
    naive.clock.require_unambiguous(3 * 3600 + 60, naive.path)
    with pytest.raises(UsageError, match=r"02:01:00.*--timezone"):
        naive.clock.require_unambiguous(2 * 3600 + 60, naive.path)
    shown = [zoned.clock.get_time(hours * 3600 + 60).isoformat()[11:] for hours in (1, 2, 3)]
    assert shown == ["02:01:00+02:00", "02:01:00+01:00", "03:01:00+01:00"]


def test_the_hour_skipped_in_spring_is_no_gap_in_its_zone(read_log):
    times = [
        datetime(2023, 3, 26, 1, 58, 20) + timedelta(seconds=n + 3600 * (n >= 100))
        for n in range(200)
    ]
    log = read_log(format_rows(times=times), "Europe/Berlin")
    np.testing.assert_allclose(log.deviations, DEVIATIONS_HZ, atol=1e-6)
    assert log.clock.get_time(100).isoformat() == "2023-03-26T03:00:00+02:00"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "no rows"),
        (["time,Hz"], "no rows"),
        (format_rows("{t:%F %T},230.{row}"), "no column"),
        (format_rows("FREQ,2.02408E+13,{hz}"), "2.02408E"),
        (format_rows("{t:%F %T},{comma}"), "whole Hz"),
        (format_rows("{t:%F %T},{hz},{hz}"), "several columns"),
        (format_rows("{t:%F %H:%M},{hz}"), "lost their seconds"),
        (format_rows()[:150] + format_rows("{t:%d/%m/%Y %T},{hz}")[150:], "line 151"),
        (format_rows("{t:%F %T} 2 {hz}"), "column 3 holds '2'"),
        (format_rows("{t:%F %T},{hz},summer"), "column 3 holds 'summer'"),
        (["time,DST,Hz", *format_rows("{t:%F %T},1,{hz}")], "column 'DST' holds '1'"),
        (format_rows("{t:%F %T} XYT,{hz}"), "zone 'XYT' is unknown"),
        (format_rows("{t:%F %T} CST,{hz}"), "zone 'CST' is unknown or ambiguous"),
        (["Time (XYT),Hz", *format_rows()], "zone 'XYT' is unknown"),
        (["Time zone: Atlantis", "time,Hz", *format_rows()], "Atlantis.*--log-timezone"),
        (["Time (CET),Hz", *format_rows()], "covers summer time.*--log-timezone"),
        (["Time (UTC or JST),Hz", *format_rows()], "several zones"),
        (["title\r\r\rtime,Hz", *format_rows()], "more than one way"),
    ],
)
def test_a_log_that_cannot_be_read_names_the_cause(read_log, lines, cause):
    with pytest.raises(ForensixError, match=cause):
        read_log(lines)


def test_other_encodings_are_refused(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("\n".join(format_rows()), "utf-16")
    with pytest.raises(ForensixError, match="UTF-8"):
        read_references([path], ClockOptions())


@pytest.mark.parametrize(
    ("header", "form", "utc_hour", "basis"),
    [
        ("time,Hz", ISO, 16, "states no zone"),
        ("Exported 2024-09-01 10:00 UTC\ntime,Hz", ISO, 16, "states no zone"),
        ("WEST substation\ntime,Hz", ISO, 16, "states no zone"),
        ("Time (UTC),Hz", ISO, 12, "UTC, as its heading"),
        ("timestamp_utc,Hz", ISO, 12, "its heading"),
        ("date,time,Hz\n,GMT+2,", "{t:%F},{t:%T},{hz}", 10, "UTC+02:00, as its heading"),
        ("Time (CEST),Hz", ISO, 10, "its heading"),
        ("Zeit (MEZ/MESZ),Hz", ISO, 10, "Europe/Berlin"),
        ("Time [UTC-05:30],Hz", "{serial:.8f},{hz}", 18, "its heading"),
        ("Date Time (UTC) Frequency", "{t:%F %T} {hz}", 12, "its title"),
        ("# Time zone: Asia/Tokyo\ntime,Hz", ISO, 3, "Asia/Tokyo, as its title"),
        ("local,UTC,Hz", "2024-08-19 00:{t:%M:%S},{t:%F %T},{hz}", 12, "its heading"),
        ("time,zone,Hz", "{t:%F %T},Europe/Berlin,{hz}", 10, "its zone column"),
        ("time,zone,Hz", "{t:%F %T},CEST,{hz}", 10, "every row"),
        ("time,offset,Hz", "{t:%F %T},+02:00,{hz}", 10, "every row"),
        ("", "{t:%F %T} CEST,{hz}", 10, "every row"),
        ("", "{t:%F %T} +0200 {hz}", 10, "every row"),
        ("", "{t:%F %T} GMT+2 {hz}", 10, "every row"),
        ("", "{t:%m/%d/%Y %I:%M:%S %p} PDT {hz}", 19, "every row"),
        ("dtm,f", "{t:%F %T} +0100,{hz}", 11, "every row"),
        ("dtm,f", ISO, 12, "NESO"),
        ("HDR,SYSTEM FREQUENCY DATA", "FREQ,{t:%Y%m%d%H%M%S},{hz}", 12, "Elexon"),
    ],
)
def test_stated_zone_wins_over_the_option(read_log, header, form, utc_hour, basis):
    clock = read_log([header, *format_rows(form)], "America/New_York").clock
    time = clock.get_time(0)
    assert time.tzname() == "EDT"
    assert time.utctimetuple().tm_hour == utc_hour
    assert basis in clock.description


def test_ambiguous_abbreviation_is_resolved_by_an_option(read_log):
    log = read_log(["Time (CET),Hz", *format_rows()], "UTC", log_zone="+01:00")
    assert log.clock.get_time(0).isoformat() == "2024-08-19T11:58:30+00:00"
    log = read_log(format_rows("{t:%F %T} CST,{hz}"), "Asia/Shanghai")
    assert log.clock.get_time(0).isoformat() == "2024-08-19T12:58:30+08:00"
    log = read_log(["Time (CET),Hz", *format_rows("2024-01-19 {t:%T},{hz}")])
    assert log.clock.get_time(0).isoformat() == "2024-01-19T12:58:30+01:00"


@pytest.mark.parametrize(
    ("hours", "expected"),
    [
        (["01", "02A", "02B", "03"], ["01:01+02", "02:01+02", "02:01+01", "03:01+01"]),
        (["2B", "3"], ["02:01+01", "03:01+01"]),
        (["01", "02A"], ["01:01+02", "02:01+02"]),
    ],
)
def test_marked_hours_of_a_clock_change(read_log, hours, expected):
    lines = [f"30.10.2022;{h}:{n // 6:02}:{n % 6}0;50.0{n % 7}" for h in hours for n in range(360)]
    log = read_log(lines, "Europe/Berlin")
    for index, text in enumerate(expected):
        position = 3600 * index + 60
        log.clock.require_unambiguous(position, log.path)
        assert log.clock.get_time(position).isoformat(timespec="minutes")[11:19] == text


def test_single_pass_of_a_repeated_hour_is_ambiguous(read_log):
    log = read_log(format_rows("2022-10-30 02:{t:%M:%S},{hz}")[90:], "Europe/Berlin")
    with pytest.raises(UsageError, match="clocks change in Europe/Berlin; give --log-timezone"):
        log.clock.require_unambiguous(10, log.path)


@pytest.mark.parametrize(
    ("heading", "form"), [("Deviation (mHz)", "{mhz}"), ("Deviation", "{mhz}"), ("f", "{hz}")]
)
def test_leading_zeros_do_not_change_the_unit(read_log, heading, form):
    times = [START + timedelta(seconds=n) for n in range(3000)]
    zeros = format_rows("{t:%F %T},0", times[:2400])
    log = read_log([f"time,{heading}", *zeros, *format_rows("{t:%F %T}," + form, times[2400:])])
    np.testing.assert_allclose(log.deviations[-200:], DEVIATIONS_HZ, atol=1e-6)


def test_archives_are_read_as_their_logs(tmp_path):
    text = "\n".join(format_rows())
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    with zipfile.ZipFile(tmp_path / "b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("logs/1.csv", "logs/2.csv"):
            archive.writestr(name, text)
        archive.writestr("__MACOSX/logs/._1.csv", b"\0")
    logs = read_references([tmp_path], ClockOptions())
    assert [log.path.name for log in logs] == ["a.csv.gz", "1.csv", "2.csv"]
    for log in logs:
        np.testing.assert_allclose(log.deviations, DEVIATIONS_HZ, atol=1e-6)
    (tmp_path / "c.zip").write_bytes((tmp_path / "b.zip").read_bytes()[:-40])
    with pytest.raises(ForensixError, match=r"c\.zip: it cannot be decompressed"):
        read_references([tmp_path], ClockOptions())
