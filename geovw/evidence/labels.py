"""What a model's sites are called, and which country and region they lie in."""

from typing import Any, NamedTuple

import numpy as np

from geovw.evidence.sites import Sites
from geovw.geo import sphere
from geovw.geo.borders import NO_TERRITORY, Borders

PLACE_KINDS = ("point", "town", "district", "region", "country", "feature")
"""A site is a place of the gazetteer, or else a point that is named after a town nearby. Models keep the numbers."""
TERRITORY_COLUMNS = ("country", "admin1", "country_name", "admin1_name")
STEPS_PER_KM = 10
UNKNOWN_STEPS = np.iinfo(np.uint16).max
_DEGREE_DECIMALS = 5

# The last is for no site at all.
_KIND_NAMES = np.array([*PLACE_KINDS, None], object)


class SiteLabels(NamedTuple):
    """Texts are in UTF-8. Tabs part their columns."""

    kind: np.ndarray
    """For each site, its number in `PLACE_KINDS`."""
    place_steps: np.ndarray
    """For each site, how far its place is, in `STEPS_PER_KM`. The last stands for all further sites too."""
    territory: np.ndarray
    """For each site. A place of the gazetteer has its own, and a point that of the borders."""
    city: np.ndarray
    """For each site, its number in `city_text`. Empty in a model without cities."""
    city_text: np.ndarray
    start: np.ndarray
    """The place of a site with the label i is `text[start[i]:start[i + 1]]`."""
    text: np.ndarray
    geonameid: np.ndarray
    """For each label."""
    territory_text: np.ndarray
    """For each territory, its `TERRITORY_COLUMNS`."""
    first_run: np.ndarray
    run_column: np.ndarray
    run_territory: np.ndarray
    code: np.ndarray
    """The `Borders`, with further territories for places in regions that the map lacks."""

    @property
    def borders(self) -> Borders:
        return Borders(self.first_run, self.run_column, self.run_territory, self.code)

    def columns(self, sites: Sites, site: np.ndarray, offset_km: np.ndarray | None = None) -> dict[str, Any]:
        """`lat`, `lon`, `place`, `place_kind`, `place_km` and the `TERRITORY_COLUMNS` for some sites.

        Numbers are arrays and texts are lists. Site -1, and whatever is not known, gives NaN or None.
        `offset_km` is `(sites, 3)`, and moves answers away from their sites, which must then be places.
        """
        is_site = site >= 0
        degrees, steps = (
            np.where(is_site[:, None], sites.degrees(site), np.nan),
            self.place_steps.take(site, mode="clip"),
        )
        place_km = np.where(is_site & (steps != UNKNOWN_STEPS), steps / STEPS_PER_KM, np.nan)
        territory = np.where(is_site, self.territory[site], NO_TERRITORY)
        if offset_km is not None and offset_km.any():
            moved = np.flatnonzero(is_site & offset_km.any(axis=1))
            reached = sphere.to_degrees(sites.xyz_km[site[moved]] + offset_km[moved]).round(_DEGREE_DECIMALS)
            place_km[moved] = sphere.distance_km(degrees[moved], reached).round(1)
            degrees[moved], by_borders = reached, self.borders.territories(reached)
            # "70 miles off Masirah" is Oman's to those who wrote it.
            territory[moved] = np.where(by_borders == NO_TERRITORY, territory[moved], by_borders)
        territory_cells = _split(self.territory_text[territory].tolist())
        return {
            "lat": degrees[:, 0],
            "lon": degrees[:, 1],
            "place": self._places(np.where(is_site, sites.label[site], -1)),
            "place_kind": _KIND_NAMES[np.where(is_site, self.kind[site], len(PLACE_KINDS))].tolist(),
            "place_km": place_km,
        } | {name: territory_cells[first :: len(TERRITORY_COLUMNS)] for first, name in enumerate(TERRITORY_COLUMNS)}

    def geonameids(self, sites: Sites, site: np.ndarray) -> np.ndarray:
        """GeoNames' id of each site that is itself one of its places, and otherwise 0."""
        return np.where((site >= 0) & (self.kind[site] > 0), self.geonameid[sites.label[site]], 0)

    def cities(self, site: np.ndarray) -> list[str | None]:
        return _split(np.where(site >= 0, self.city_text[self.city[site]], b"").tolist())

    def _places(self, labels: np.ndarray) -> list[str | None]:
        text, bounds = self.text.data, zip(self.start[labels].tolist(), self.start[labels + 1].tolist(), strict=True)
        return _split([text[first:last] for first, last in bounds])


def _split(texts: list) -> list[str | None]:
    """Decoding all at once is several times quicker than one by one."""
    return [cell or None for cell in b"\t".join(texts).decode().split("\t")] if texts else []
