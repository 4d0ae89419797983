"""The script that builds benchmark corpora from a wiki's dump."""

import runpy

import pyarrow.parquet as pq
import pytest

from tests.format_samples import WRITERS
from tests.world import REPOSITORY

build = runpy.run_path(str(REPOSITORY / "benchmarks" / "wiki_corpus.py"))["build"]
OPENING = "St. Toy is a town of 1.5 million in the U.S. Midwest."
ARTICLES = [
    {"id": f"Town {n}", "text": f"{OPENING} It lies at 30.2501, -97.7502 by a river.", "lat": n / 10 + 1, "lon": -97.75}
    for n in range(300)
]


def built(folder, dump_format="cirrus", articles=ARTICLES, kind="article", size=None):
    build(
        list(map(str, WRITERS[dump_format](folder, articles))),
        folder / "out.parquet",
        kind=kind,
        size=size,
        geo_tags=None,
    )
    return pq.read_table(folder / "out.parquet").to_pylist()


@pytest.mark.parametrize("dump_format", ["cirrus", "wikipedia_xml"])
def test_articles_get_their_title_their_point_and_a_split_but_no_printed_coordinates(tmp_path, dump_format):
    rows = built(tmp_path, dump_format, [*ARTICLES, {"id": "Stub", "text": "A town.", "lat": 1, "lon": 2}])
    assert {row["id"]: row["lat"] for row in rows} == pytest.approx({each["id"]: each["lat"] for each in ARTICLES})
    assert all(row["text"] == f"{row['id']}\n\n{OPENING} It lies at   by a river." for row in rows)
    assert all(15 < sum(row["split"] == split for row in rows) < 45 for split in ("dev", "test"))


def test_a_sample_keeps_its_splits_and_does_not_depend_on_the_order(tmp_path):
    assert built(tmp_path, articles=ARTICLES[::-1], size=40) == built(tmp_path)[:40]


def test_the_text_can_be_the_first_sentence_or_the_title(tmp_path):
    assert {row["text"] for row in built(tmp_path, kind="sentence")} == {OPENING}
    assert all(row["text"] == row["id"] for row in built(tmp_path, kind="title"))
