"""Build the gazetteer's tables in geovw/data. docs/gazetteer.md says how to get the sources and run this."""

import argparse
from pathlib import Path

import pyarrow as pa
from gazetteer_sources import areas, features, natural_earth, small_places
from gazetteer_sources.place import Place
from gazetteer_sources.territories import TerritoryMap
from pyarrow import parquet

from geovw.geo import borders, entries


def write(table: pa.Table, path: Path, **options: object) -> None:
    parquet.write_table(table, path, compression="zstd", compression_level=19, **{"use_dictionary": False} | options)
    print(f"{path}: {len(table):,} rows, {path.stat().st_size:,} bytes")


def write_places(places: list[Place]) -> None:
    write(pa.Table.from_pylist([place.entry() for place in places], entries.SCHEMA), entries.PLACES_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("natural_earth", type=Path, help="The folder that holds `cultural` and `physical`.")
    parser.add_argument("census", type=Path, help="The file `places.gz` of weather-util-data.")
    arguments = parser.parse_args()

    towns = areas.read_towns()
    provinces = natural_earth.read_provinces(arguments.natural_earth, towns)
    places = areas.read_areas(towns, provinces, natural_earth.read_countries(arguments.natural_earth))
    territories = TerritoryMap(
        arguments.natural_earth, provinces, towns, {place.code for place in places if place.kind == "region"}
    )
    territories.move_inside(places)
    census = small_places.read_census(arguments.census)
    small_places.locate_counties(places, census)
    large = features.read_features(arguments.natural_earth, places, towns)
    territories.set_parents(large)
    write_places(places + large + small_places.read_small_places(census, large, towns, territories))
    write(
        territories.runs(),
        borders.BORDERS_FILE,
        column_encoding={"start": "DELTA_BINARY_PACKED"},
        use_dictionary=["code"],
    )
    details = towns[["geonameid", "admin2", "is_capital", "abbreviation"]].sort_values("geonameid")
    schema = pa.schema([entries.SCHEMA.field(name) for name in details])
    table = pa.Table.from_pandas(details, schema, preserve_index=False).replace_schema_metadata()
    write(table, entries.TOWNS_FILE, column_encoding={"geonameid": "DELTA_BINARY_PACKED"})


if __name__ == "__main__":
    main()
