"""Natural Earth's 1:10m layers, and which of GeoNames' countries and regions its outlines are."""

import re
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely

# An outline is taken for a region, or a part of one, if this share of its towns are that region's.
_AGREEMENT = 0.8
_NO_ISO_CODE = {"-1", "-99"}
# Outlines without towns that Natural Earth files under no country, or under the one that governs them.
_COUNTRY_OF_UNIT = {
    "BVT": "BV", "NSV": "SJ", "CLP": "FR", "CSI": "AU", "ATC": "AU", "KAB": "KZ", "USG": "CU", "ESB": "CY", "WSB": "CY",
}  # fmt: skip


def read_layer(folder: Path, name: str) -> geopandas.GeoDataFrame:
    layer = geopandas.read_file(next(folder.glob(f"*/ne_10m_{name}.shp"))).rename(columns=str.lower)
    layer = layer[layer.geometry.notna() & ~layer.geometry.is_empty].reset_index(drop=True)
    return layer.set_geometry(layer.make_valid(method="structure", keep_collapsed=False))


def translations(row: dict) -> list[str]:
    """A row's names in some 25 languages, and its other names."""
    others = [row.get(key) for key in ("name_alt", "namealt", "name_local")]
    names = [name for key, name in row.items() if re.fullmatch(r"name(_[a-z]{2}|_zht)?", key)]
    return names + [name for names in others if isinstance(names, str) for name in names.split("|")]


def read_countries(folder: Path) -> dict[str, dict]:
    """Each country's row, by its ISO code. A dependency may bear the code of its country, and has fewer people."""
    rows = read_layer(folder, "admin_0_countries").sort_values("pop_est").to_dict("records")
    return {row["iso_a2_eh"]: row for row in rows}


def read_provinces(folder: Path, towns: pd.DataFrame) -> geopandas.GeoDataFrame:
    """The outlines of first-level divisions, with the `country` and the `region` code that their towns have.

    Natural Earth's divisions may be finer than GeoNames' regions, or of another decade. `region` is empty for an
    outline that has no towns or spans several regions. Adds to `towns` the `province` that each lies in, or -1.
    """
    provinces = read_layer(folder, "admin_1_states_provinces_lakes")
    province, town = shapely.STRtree(shapely.points(towns.lon, towns.lat)).query(provinces.geometry, "contains")
    inside = np.full(len(towns), -1)
    inside[town] = province
    towns["province"] = inside
    provinces["country"] = provinces.gu_a3.map(_COUNTRY_OF_UNIT).fillna(provinces.iso_a2.replace(_NO_ISO_CODE, ""))
    provinces["region"] = ""
    provinces["n_towns"] = np.bincount(province, minlength=len(provinces))
    settled = set(towns.country[towns.province >= 0])
    for index, own in towns[towns.province >= 0].groupby("province"):
        country = own.country.mode()[0]
        # One town just across a border must not hand a thinly settled province to the neighbour.
        if (
            len(own) > 2
            or provinces.country[index] not in settled
            or provinces.gu_a3[index] != provinces.adm0_a3[index]
        ):
            provinces.loc[index, "country"] = country
        shares = own.region[own.country == provinces.country[index]].value_counts(normalize=True)
        if len(shares) and shares.iloc[0] >= _AGREEMENT:
            provinces.loc[index, "region"] = shares.index[0]
    return provinces


def outlined_regions(provinces: pd.DataFrame, towns: pd.DataFrame) -> set[str]:
    """The codes of the regions whose outlines hold most of their towns."""
    inland = towns[towns.province >= 0]
    held = (provinces.region.to_numpy()[inland.province] == inland.region).groupby(inland.region).mean()
    return {code for code in provinces.region if held.get(code, 1) >= _AGREEMENT}
