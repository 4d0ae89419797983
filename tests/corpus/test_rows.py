"""Which rows are documents, and the numbers that they get."""

import random

import pytest
from corpus_kit import counts, pick, read, write

from geovw.corpus import streams
from geovw.corpus.columns import LINE, ROW, ids_or_numbers
from geovw.corpus.documents import Tally
from geovw.corpus.read import FILLED_REASON, read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.corpus.summary_rows import TOTAL, UNITS

TABLE = "id,text,lat,lon\n1,Oslo,59.91,10.75\n2,Cusco,-13.52,-71.97\n"


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "last_rows",
    [
        ",Total,46.39,-61.22",
        ",Jumlah keseluruhan,46.4,-61.2",
        "Summe,,,",
        "Grand Total:,2,,",
        ",Итого,,",
        ",Average,23.195,-30.61",
        ",合計,46.39,-61.22\n,,,\n",
    ],
)
def test_a_row_of_totals_is_set_aside_and_counted(tmp_path, last_rows, labelled):
    rows, tally = read(write(tmp_path / "t.csv", TABLE + last_rows), labelled=labelled)
    assert pick(rows, "text") == ["Oslo", "Cusco"]
    assert counts(tally) == {TOTAL: 1}
    assert not tally.set_aside[TOTAL].fault


def test_a_label_far_from_the_foot_is_data(tmp_path):
    path = write(tmp_path / "t.csv", "rating,text\naverage,\n" + "good,Oslo\n" * 4)
    assert len(read(path, labelled=False)[0]) == 5


def test_subtotals_are_found_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 40)
    group = "Oslo,59.91,10.75\nCusco,-13.52,-71.97\nSubtotal,46.39,-61.22\n"
    rows, tally = read(write(tmp_path / "t.csv", "text,lat,lon\n" + 2 * group + "Toute la liste,92.78,-122.44\n"))
    assert (pick(rows, "text"), counts(tally)) == (["Oslo", "Cusco"] * 2, {TOTAL: 3})


@pytest.mark.parametrize(
    ("content", "labelled"),
    [
        (TABLE + "3,Total,48.89,2.24", True),
        (TABLE + "3,Total,,", False),
        (TABLE + "Total,A petrol station,48.89,2.24", True),
        ("text\nOslo\nCusco\nTotal", False),
        ("text,count\nOise,3\nAisne,4\nSomme,7", False),
        ("text,lat,lon\nnowhere,0,0\nOslo,59.91,10.75\nOslo,59.91,10.75\nOslo,59.91,10.75", True),
    ],
)
def test_a_document_that_only_looks_like_a_total_stays(tmp_path, content, labelled):
    assert len(read(write(tmp_path / "t.csv", content), labelled=labelled)[0]) == 3


@pytest.mark.parametrize("units", [",,degrees_north,degrees_east", ",,-,-", ",(free text),[°],[°]"])
def test_a_row_of_units_is_no_document(tmp_path, units):
    rows, tally = read(write(tmp_path / "t.csv", TABLE.replace("\n", f"\n{units}\n", 1)), labelled=False)
    assert (pick(rows, "text"), counts(tally)) == (["Oslo", "Cusco"], {UNITS: 1})


def test_a_model_does_not_learn_from_rows_that_geovw_filled(tmp_path):
    path = write(tmp_path / "t.csv", "text,lat,lon,geovw_filled\nOslo,59.9,10.7,\nCusco,-13.5,-72,TRUE\n")
    rows, tally = read(path)
    assert (pick(rows, "text"), counts(tally)) == (["Oslo"], {FILLED_REASON: 1})
    assert len(read(path, labelled=False)[0]) == 2


LINES = {
    "t.csv": ("text,lat,lon\n", "{},1.5,2.5", ["a,999,1", "a,,", ",,", "a,1,2,too many"]),
    "t.jsonl": ("", '{{"text": "{}", "lat": 1.5, "lon": 2.5}}', ['{"text": "a"}', "{broken", "7"]),
    "smg.txt": ("", "1.5\t2.5\t{}", ["north\t1\ta", "no point", "99\t999\ta"]),
}


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize("seed", range(5))
def test_rows_are_numbered_as_read_through_bad_ones_blocks_and_files(tmp_path, monkeypatch, name, seed):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 97)
    rng, tally, (header, good, bad), found = random.Random(seed), Tally(), LINES[name], []
    for first in (0, 50):
        lines = [
            good.format(n) if n == first or rng.random() < 0.6 else rng.choice(bad) for n in range(first, first + 50)
        ]
        path = write(tmp_path / name, header + "\n".join(lines))
        for batch in read_documents(path, CorpusSettings(), tally):
            found += zip(ids_or_numbers(batch).to_pylist(), batch["text"].to_pylist(), strict=True)
    assert len(found) > 40
    assert all(number == text for number, text in found)


def test_a_carriage_return_in_a_cell_counts_as_a_line(tmp_path):
    path = write(tmp_path / "t.csv", 'id,text\r\n1,"a\rb"\r\n2,c\r\n')
    [batch] = read_documents(path, CorpusSettings(), Tally(), labelled=False, whole=True)
    assert batch[LINE].to_pylist() == [2, 4]


def test_training_and_prediction_number_rows_alike(tmp_path):
    path = write(tmp_path / "t.csv", "Title\ntext,lat,lon\na,1,2\n\n,,\nb,999,2\ntext,lat,lon\nc,3,5\n")
    assert pick(read(path)[0], "text", ROW) == [("a", 0), ("c", 3)]
    assert pick(read(path, labelled=False)[0], "text", ROW) == [("a", 0), ("", 1), ("b", 2), ("c", 3)]


def test_a_whole_table_keeps_every_row_and_cell(tmp_path):
    path = write(tmp_path / "t.csv", "id,text,lat,lon\n007,Oslo,+59.90,10\n,,,\n8,Cusco,,\nTotal,2,,\n")
    [batch] = read_documents(path, CorpusSettings(), Tally(), labelled=False, whole=True)
    assert pick(batch.to_pylist(), LINE, "text", "lat", "keep:id", "keep:text", "keep:lat") == [
        (2, "Oslo", 59.9, "007", "Oslo", "+59.90"),
        (3, "", None, "", "", ""),
        (4, "Cusco", None, "8", "Cusco", ""),
        (5, "", None, "Total", "2", ""),
    ]
