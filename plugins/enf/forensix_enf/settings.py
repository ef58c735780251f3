"""The plugin's settings."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta

from forensix.errors import UsageError
from forensix.settings import InputPath, Settings

DateOrder = Literal["dmy", "mdy", "ymd"]

TIMEZONE_OPTION = "--timezone (setting enf.timezone)"
DATE_ORDER_OPTION = "--date-order (setting enf.date_order)"
LOG_TIMEZONE_OPTION = "--log-timezone (setting enf.log_timezone)"
START_OPTION = "--start (setting enf.start)"


@dataclass(frozen=True)
class ClockOptions:
    """What the user says about the references' clocks."""

    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    start: datetime | None = None
    log_zone: tzinfo | None = None
    """Overrides the zone that a log's heading or layout implies."""

    @classmethod
    def from_strings(
        cls,
        timezone: str | None,
        date_order: DateOrder | None,
        start: str | None,
        log_timezone: str | None = None,
    ) -> ClockOptions:
        return cls(
            _parse_zone(timezone, TIMEZONE_OPTION) if timezone else None,
            date_order,
            _parse_start(start) if start else None,
            _parse_zone(log_timezone, LOG_TIMEZONE_OPTION) if log_timezone else None,
        )


def _parse_zone(name: str, option: str) -> tzinfo | None:
    try:
        if name[0] in "+-":
            return datetime.strptime(name, "%z").tzinfo
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UsageError(
            f"{option} cannot be {name!r}; write it like Europe/Berlin, UTC or +01:00"
        ) from error


def _parse_start(text: str) -> datetime:
    advice = f"{START_OPTION} cannot be {text!r}; write it like 2024-08-19T14:30:00"
    if ":" not in text:
        raise UsageError(advice)
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        raise UsageError(advice) from error


class EnfSettings(Settings, frozen=True):
    nominal_hz: Annotated[
        Literal[50, 60] | None, Meta(description="Look only for this grid's hum.")
    ] = None
    reference: Annotated[
        tuple[InputPath, ...],
        Meta(description="Grid logs or mains recordings to date the file against."),
    ] = ()
    timezone: Annotated[
        str | None, Meta(description="The zone of the answer, and of logs that state none.")
    ] = None
    log_timezone: Annotated[
        str | None, Meta(description="The zone of logs whose heading is ambiguous or wrong.")
    ] = None
    date_order: Annotated[
        DateOrder | None, Meta(description="dmy, mdy or ymd, for dates such as 01/02/2024.")
    ] = None
    start: Annotated[
        str | None, Meta(description="When a reference without dates begins, in ISO 8601.")
    ] = None
    svm_c: Annotated[float, Meta(gt=0, description="Training: the penalty C of `svm`.")] = 1.0
    knn_neighbors: Annotated[int, Meta(ge=1, description="Training: k of `knn`.")] = 5
    learning_rate: Annotated[float, Meta(gt=0, description="Training: of `dnn`.")] = 1e-4
    batch_size: Annotated[int, Meta(ge=1, description="Training: of `dnn`.")] = 10

    def __post_init__(self) -> None:
        ClockOptions.from_strings(self.timezone, self.date_order, self.start, self.log_timezone)
        if missing := [name for name in self.reference if not Path(name).expanduser().exists()]:
            raise ValueError(f"the reference {missing[0]} does not exist")

    @property
    def nominals(self) -> tuple[int, ...]:
        return (self.nominal_hz,) if self.nominal_hz else (50, 60)
