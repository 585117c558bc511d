"""Items' time zones: the IANA names, and the zone at a pair of coordinates."""

from functools import cache
from zoneinfo import available_timezones

from palate.answers.items import ItemDetails

# Files in a system's zone folder that name no place.
_NOT_ZONES = {"localtime", "Factory"}


def zone_of(details: ItemDetails) -> str | None:
    """The item's `time_zone`, or else the zone at its coordinates, or else None."""
    if zone := details.get("time_zone"):
        return zone
    coordinates = coordinates_of(details)
    if coordinates is None:
        return None
    # Its map takes 40 MB, which a site with no coordinates never needs.
    import tzfpy

    latitude, longitude = coordinates
    return tzfpy.get_tz(longitude, latitude) or None


def coordinates_of(details: ItemDetails) -> tuple[float, float] | None:
    """The item's latitude and longitude, if it has both."""
    latitude, longitude = details.get("latitude"), details.get("longitude")
    if latitude is None or longitude is None:
        return None
    return latitude, longitude


def zone_named(name: str) -> str:
    """The IANA spelling of a zone's name in any letter case. Raises ValueError if there is none."""
    zone = _zones_by_lower_case().get(name.lower().replace(" ", "_"))
    if zone is None:
        raise ValueError("is not a known time zone; give an IANA name, such as Europe/Paris")
    return zone


@cache
def _zones_by_lower_case() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - _NOT_ZONES}
