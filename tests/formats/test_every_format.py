"""Each format is told from its file alone, and gives back the documents that were written."""

from pathlib import Path

import pyarrow as pa
import pytest

from geovw.corpus.documents import Tally
from geovw.corpus.formats import FORMATS
from geovw.corpus.formats.signatures import recognise
from geovw.corpus.read import detect_format, read_documents
from geovw.corpus.settings import CorpusSettings
from tests.format_samples import WRITERS

DOCUMENTS = [
    {
        "id": f"d{n}",
        "text": f"café r&b 50% 10:30 word{n}",
        "lat": n - 10.5,
        "lon": 100.25 - 10 * n,
        "user": f"u{n % 15}",
    }
    for n in range(25)
]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("name", WRITERS)
def test_documents_come_back(tmp_path, name, labelled):
    tally = Tally()
    paths = WRITERS[name](tmp_path, DOCUMENTS)
    tables = [table for path in paths for table in read_documents(path, CorpusSettings(), tally, labelled=labelled)]
    rows = pa.concat_tables(tables).sort_by("lat").to_pylist()
    assert [(row["text"].split(), row["lat"], row["lon"]) for row in rows] == [
        (document["text"].split(), document["lat"], document["lon"]) for document in DOCUMENTS
    ]
    assert (tally.read, tally.set_aside) == (len(DOCUMENTS), {})


def test_every_dump_format_has_a_sample(tmp_path):
    paths = [write(tmp_path, DOCUMENTS)[0] for write in WRITERS.values()]
    assert {detect_format(path, CorpusSettings()) for path in paths} >= {
        name for name, kind in FORMATS.items() if not kind.is_table
    }


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("posts.tsv", "lat\tlon\ttext\n1.5\t2.5\train\n"),
        ("posts.tsv", "0\t1\t2\n"),
        ("user_info.train.tsv", "user\tlat\tlon\ttext\n"),
        ("my.data.txt", "text,lat,lon\n"),
        ("posts.csv", 'text,lat,lon\n"{""type"":""FeatureCollection""}",1,2\n'),
        ("posts.jsonl", '{"text":"{\\"type\\":\\"FeatureCollection\\"}","lat":1,"lon":2}'),
        ("posts.jsonl", '{"id":"1","author_id":"7","text":"rain"}'),
        ("posts.jsonl", '{"id_str":"1","text":"rain","user":{"screen_name":"toy"},"lat":1,"lon":2}'),
        ("posts.jsonl", '{"id_str":"1","text":"rain","geo":null,"Latitude":1,"Longitude":2}'),
        ("posts.jsonl", '{"index":{"shelf":3},"text":"rain","lat":1,"lon":2}'),
        ("posts.jsonl", '{"limit":{"words":3},"text":"rain","lat":1,"lon":2}'),
        ("posts.jsonl", '{"type":"Feature","geometry":"round","text":"rain","lat":1,"lon":2}'),
        ("posts.jsonl", '{"text":"rain","data":{"id":"5"}}'),
        ("gold.jsonl", '{"hashed_tweet_id":"0a","city":"toyton-tx001-us","lat":1,"lon":2}'),
    ],
)
def test_an_ordinary_table_is_never_claimed(tmp_path: Path, name, head):
    assert recognise(tmp_path / name, head.encode()) is None
