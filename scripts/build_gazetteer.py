"""Build the gazetteer's tables in geovw/data. docs/gazetteer.md says how to get the sources and run this."""

import argparse
from pathlib import Path

import pyarrow as pa
from gazetteer_sources import areas, features, natural_earth
from gazetteer_sources.place import Place
from pyarrow import parquet

from geovw.geo import entries, gazetteer


def write(table: pa.Table, path: Path, **options: object) -> None:
    parquet.write_table(table, path, compression="zstd", compression_level=19, use_dictionary=False, **options)
    print(f"{path}: {len(table):,} rows, {path.stat().st_size:,} bytes")


def write_places(places: list[Place]) -> None:
    write(pa.Table.from_pylist([place.entry() for place in places], entries.SCHEMA), gazetteer.PLACES_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("natural_earth", type=Path, help="The folder that holds `cultural` and `physical`.")
    arguments = parser.parse_args()

    towns = areas.read_towns()
    provinces = natural_earth.read_provinces(arguments.natural_earth, towns)
    places = areas.read_areas(towns, provinces, natural_earth.read_countries(arguments.natural_earth))
    places += features.read_features(arguments.natural_earth, places, towns)
    write_places(places)
    details = towns[["geonameid", "admin2", "is_capital", "abbreviation"]].sort_values("geonameid")
    schema = pa.schema([entries.SCHEMA.field(name) for name in details])
    table = pa.Table.from_pandas(details, schema, preserve_index=False).replace_schema_metadata()
    write(table, gazetteer.TOWNS_FILE, column_encoding={"geonameid": "DELTA_BINARY_PACKED"})


if __name__ == "__main__":
    main()
