"""Columns of times of any type, as Unix nanoseconds."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ._answer import MISSING, WholeNumbers
from ._numbers import is_missing
from ._source import Column, Source
from ._time_forms import NANOSECONDS, compact_times, unix_unit

# Clocks change only on the quarter hour.
QUARTER = 900 * 10**9
EPOCH = datetime(1970, 1, 1)


class Clock(NamedTuple):
    """How the caller writes times, so that results can be compared with them."""

    unit: str = "ns"
    is_number: bool = False
    # The zone that the times have, or the one in which those without a zone are read.
    zone: Any = None
    assumed_zone: tzinfo | None = None


def shift(times: WholeNumbers, zone: tzinfo, *, to_utc: bool) -> WholeNumbers:
    """Moves times between a zone's clock and UTC. An hour that comes twice is taken as the first."""
    present = times != MISSING
    quarters, places = np.unique(times[present] // QUARTER, return_inverse=True)
    moments = (EPOCH + timedelta(minutes=15 * quarter) for quarter in quarters.tolist())
    local = (at.replace(tzinfo=zone) if to_utc else at.replace(tzinfo=UTC).astimezone(zone) for at in moments)
    offsets = np.array([(at.utcoffset() or timedelta()) // timedelta(seconds=1) for at in local], np.int64)
    shifted = times.copy()
    shifted[present] += offsets[places] * (-(10**9) if to_utc else 10**9)
    return shifted


def _parse(values: NDArray[Any], source: Source, argument: str) -> Column:
    """Dates, datetimes and ISO 8601 text."""
    times, zone = np.full(len(values), "NaT", "datetime64[us]"), None
    for row, value in enumerate(values):
        if is_missing(value):
            continue
        try:
            moment = value if isinstance(value, date) else datetime.fromisoformat(str(value))
        except ValueError:
            raise source.refusal(argument, row, f"{str(value)!r} is not an ISO 8601 time; parse the column") from None
        if isinstance(moment, datetime) and moment.tzinfo:
            moment, zone = moment.astimezone(UTC).replace(tzinfo=None), "UTC"
        times[row] = moment
    return Column(times, zone)


def _assumed_zone(time_zone: str | tzinfo) -> tzinfo | None:
    # pytz's zones are wrong where `shift` uses them, but they have names.
    time_zone = getattr(time_zone, "zone", time_zone)
    if isinstance(time_zone, tzinfo):
        return time_zone
    try:
        if time_zone.startswith(("+", "-")):
            return datetime.strptime(time_zone, "%z").tzinfo
        return ZoneInfo(time_zone) if time_zone else None
    except (KeyError, ValueError):
        raise ValueError(f"time_zone: {time_zone!r} is not an IANA name such as 'America/New_York'") from None


def to_nanoseconds(
    column: Column, time_zone: str | tzinfo, source: Source, argument: str
) -> tuple[WholeNumbers, Clock]:
    """Times without a zone are in `time_zone`, or else in UTC."""
    text = column.values if column.values.dtype.kind in "OUT" else compact_times(column.values)
    values, zone = column if text is None else _parse(text, source, argument)
    if values.dtype.kind == "M":
        unit = np.datetime_data(values.dtype)[0]
        unit = unit if unit in NANOSECONDS else "ms"
        counts = values.astype(f"datetime64[{unit}]", copy=False).view(np.int64)
        clock, present = Clock(unit, False, zone, None if zone else _assumed_zone(time_zone)), counts != MISSING
    elif values.dtype.kind in "iuf":
        counts, present = values, ~np.isnan(values)
        unit = unix_unit(values) or "ns"
        clock = Clock(unit, is_number=True)
    else:
        raise ValueError(f"{argument}: values of type {values.dtype} are not times")
    size = NANOSECONDS[unit]
    if size > 1 and (beyond := present & (np.abs(counts) > 2**63 // size - 1)).any():
        raise source.refusal(argument, beyond.argmax(), "it is outside the years 1678 to 2261")
    if counts.dtype.kind == "f":
        fractions, wholes = np.modf(np.nan_to_num(counts))
        times = wholes.astype(np.int64) * size + np.rint(fractions * size).astype(np.int64)
    else:
        times = np.require(counts.astype(np.int64) * size if size > 1 else counts, np.int64, ("C", "A"))
    times = times if present.all() else np.where(present, times, MISSING)
    return shift(times, clock.assumed_zone, to_utc=True) if clock.assumed_zone else times, clock
