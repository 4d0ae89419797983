"""The built-in demonstration corpus: the world's airports, by name, city and subdivision."""

import airportsdata
import pyarrow as pa

from geovw.corpus.formats.source import Batches, Record, Source


def read(source: Source) -> Batches:
    def parse(airport: airportsdata.Airport) -> Record:
        text = ", ".join(filter(None, (airport["name"], airport["city"], airport["subd"])))
        return {"id": airport["icao"], "text": text, "lat": airport["lat"], "lon": airport["lon"], "tz": airport["tz"]}

    yield pa.Table.from_pylist(list(source.parse(enumerate(airportsdata.load().values(), 1), parse)))
