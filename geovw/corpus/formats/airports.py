"""The built-in demonstration corpus: the world's airports, by name, city and subdivision."""

import airportsdata
import pyarrow as pa

from geovw.corpus.columns import LINE
from geovw.corpus.formats.source import Batches, Source


def read(source: Source) -> Batches:
    yield pa.Table.from_pylist(
        [
            {
                "id": code,
                "text": ", ".join(filter(None, (airport["name"], airport["city"], airport["subd"]))),
                "lat": airport["lat"],
                "lon": airport["lon"],
                "tz": airport["tz"],
                LINE: number,
            }
            for number, (code, airport) in enumerate(airportsdata.load().items(), 1)
        ]
    )
