"""Drawing the map of `geovw.geo.borders`: Natural Earth's outlines, with the countries and regions of GeoNames."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from rasterio import features, transform
from scipy import ndimage
from scipy.spatial import KDTree

from gazetteer_sources import natural_earth
from gazetteer_sources.place import Place
from geovw.geo import sphere
from geovw.geo.borders import CELLS_PER_DEGREE, N_COLUMNS, N_ROWS, NO_TERRITORY, TERRITORIAL_SEA_KM, cell_numbers
from geovw.geo.entries import STATELESS_TYPES

_BLOCK_CELLS = 6


class TerritoryMap:
    """`cells` has a number of `codes` for each cell of the Earth."""

    def __init__(self, folder: Path, provinces: pd.DataFrame, towns: pd.DataFrame, regions: set[str]) -> None:
        countries = {*towns.country, *provinces.country, ""}
        self.codes = np.array(sorted(regions | {f"{country}." for country in countries}))
        self._towns = towns.assign(
            territory=self.codes.searchsorted(towns.region.where(towns.region.isin(regions), towns.country + "."))
        )
        self.cells = self._draw_land(folder, provinces, regions)
        # Outlines are coarse, and lack small islands. A cell goes to its capital, or else to its largest town.
        rising = self._towns.sort_values(["is_capital", "population"])
        self.cells[cell_numbers(rising[["lat", "lon"]].to_numpy())] = rising.territory
        self._draw_sea()

    def code_at(self, lat: float, lon: float) -> str:
        return str(self.codes[self.cells[cell_numbers(np.array([[lat, lon]]))[0]]])

    def set_parents(self, places: list[Place]) -> None:
        """Give features the country and the region of their points."""
        for place in places:
            if place.feature_type not in STATELESS_TYPES:
                place.country, place.admin1 = self.code_at(place.lat, place.lon).split(".")

    def move_inside(self, areas: list[Place]) -> None:
        """Move the point of a country or a region that lies outside it to its nearest town."""
        for place in areas:
            if place.kind != "district" and not f"{self.code_at(place.lat, place.lon)}.".startswith(f"{place.code}."):
                own = self._towns[self._towns[place.kind] == place.code][["lat", "lon"]].to_numpy()
                if len(own):
                    place.lat, place.lon = own[sphere.nearest(np.array([[place.lat, place.lon]]), own)[0]]

    def runs(self) -> pa.Table:
        start = np.append(0, np.flatnonzero(self.cells[1:] != self.cells[:-1]) + 1)
        return pa.table({"start": start.astype(np.uint32), "code": pa.array(self.codes).take(self.cells[start])})

    def _draw_land(self, folder: Path, provinces: pd.DataFrame, regions: set[str]) -> np.ndarray:
        """An outline that is not one region's is shared out among its towns. So is a lake, which no province covers."""
        towns = self._towns[self._towns.region.isin(regions)]
        countries = natural_earth.read_layer(folder, "admin_0_countries")
        outlines = [*countries.geometry, *provinces.geometry]
        seeds = [towns[towns.country == code] for code in countries.iso_a2_eh]
        codes = [f"{code}." if f"{code}." in self.codes else "." for code in countries.iso_a2_eh]
        undrawn = set(towns.region) - natural_earth.outlined_regions(provinces, towns)
        for province in provinces.itertuples():
            own = towns[towns.province == province.Index]
            own = own[
                (own.country == province.country)
                & ((own.region == province.region) | own.region.isin(undrawn) | (province.region == ""))
            ]
            seeds.append(own)
            codes.append(province.region if province.region in regions else f"{province.country}.")
        step = 1 / CELLS_PER_DEGREE
        outline = features.rasterize(
            [(shape, number + 1) for number, shape in enumerate(outlines)],
            (N_ROWS, N_COLUMNS),
            transform=transform.Affine(step, 0, -180, 0, step, -90),
            dtype=np.uint16,
        )
        cells = np.append(NO_TERRITORY, self.codes.searchsorted(codes)).astype(np.uint16)[outline]
        for number, (own, box) in enumerate(zip(seeds, ndimage.find_objects(outline, len(outlines)), strict=True)):
            if box and len(own) and {*self.codes[own.territory]} != {codes[number]}:
                rows, columns = np.add(np.nonzero(outline[box] == number + 1), [[box[0].start], [box[1].start]])
                nearest = sphere.nearest(_middles(rows, columns), own[["lat", "lon"]].to_numpy())
                cells[rows, columns] = own.territory.to_numpy()[nearest]
        return cells.ravel()

    def _draw_sea(self) -> None:
        cells = self.cells.reshape(N_ROWS, N_COLUMNS)
        sea = cells == NO_TERRITORY
        beside_sea = np.logical_or.reduce([np.roll(sea, shift, axis) for shift in (-1, 1) for axis in (0, 1)])
        coast = np.nonzero(beside_sea & ~sea)
        index, territory = KDTree(sphere.to_vectors(_middles(*coast))), np.append(cells[coast], NO_TERRITORY)

        def nearest_coast(rows: np.ndarray, columns: np.ndarray, within_km: float) -> np.ndarray:
            points = sphere.to_vectors(_middles(rows, columns))
            return territory[index.query(points, distance_upper_bound=sphere.chord(within_km))[1]]

        # Most of the sea is far from any coast, which one cell of each block shows.
        rows, columns = np.mgrid[
            _BLOCK_CELLS // 2 : N_ROWS : _BLOCK_CELLS, _BLOCK_CELLS // 2 : N_COLUMNS : _BLOCK_CELLS
        ]
        block_km = np.radians(_BLOCK_CELLS / CELLS_PER_DEGREE) * sphere.EARTH_RADIUS_KM
        near = nearest_coast(rows.ravel(), columns.ravel(), TERRITORIAL_SEA_KM + block_km) != NO_TERRITORY
        offshore = np.nonzero(sea & near.reshape(rows.shape).repeat(_BLOCK_CELLS, 0).repeat(_BLOCK_CELLS, 1))
        cells[offshore] = nearest_coast(*offshore, TERRITORIAL_SEA_KM)


def _middles(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (np.column_stack([rows, columns]) + 0.5) / CELLS_PER_DEGREE - [90, 180]
