"""Tables as people hold them, in and out."""

import io

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from geovw import GeovwError
from geovw.corpus.dataframe import is_frame, write_frame
from geovw.corpus.documents import Tally
from geovw.corpus.limits import MAX_TEXT_BYTES
from geovw.corpus.read import read_documents
from geovw.corpus.settings import CorpusSettings
from geovw.model import workbook
from geovw.model.arrays import string_array
from tests.doc_examples import geovw_here
from tests.world import documents, geovw


class OnlyAStream:
    """Some library's table, known by nothing but Arrow's C interface."""

    def __init__(self, frame):
        self.__arrow_c_stream__ = pa.Table.from_pandas(frame).__arrow_c_stream__


def as_polars(frame):
    return pytest.importorskip("polars").from_pandas(frame)


def as_projected_points(frame):
    geopandas = pytest.importorskip("geopandas")
    points = geopandas.points_from_xy(frame["lon"], frame["lat"], crs=4326)
    return (
        geopandas.GeoDataFrame(frame.drop(columns=["lat", "lon"]), geometry=points).to_crs(3857).rename_geometry("at")
    )


TABLES = [as_polars, as_projected_points, pa.Table.from_pandas, pa.RecordBatch.from_pandas, OnlyAStream]


@pytest.mark.parametrize("convert", TABLES)
def test_any_librarys_table_gets_the_answers_of_a_data_frame(model, convert):
    posts = documents(30, seed=4).rename(columns={"text": "Text"})
    posts.loc[3, "Text"] = None
    pd.testing.assert_frame_equal(model.predict(convert(posts)), model.predict(posts))


def test_any_librarys_column_is_taken_as_texts(model):
    texts = ["fjord ferry", None, "tango"]
    for column in [pa.array(texts), pa.chunked_array([texts]), pytest.importorskip("polars").Series(texts)]:
        pd.testing.assert_frame_equal(model.predict(column), model.predict(texts))


@pytest.mark.parametrize("convert", TABLES)
def test_any_librarys_table_is_read_as_a_corpus(tmp_path, convert):
    posts = documents(30)
    table = convert(posts)
    assert is_frame(table)
    write_frame(table, tmp_path / "posts.parquet")
    (read,) = read_documents(tmp_path / "posts.parquet", CorpusSettings(), Tally())
    pd.testing.assert_frame_equal(read.select(list(posts)).to_pandas(), posts, rtol=0, atol=1e-9)


@pytest.mark.parametrize("texts", [b"Glasgow", bytearray(b"Glasgow"), memoryview(b"Glasgow")])
def test_bytes_are_not_taken_for_a_list_of_numbers(model, texts):
    with pytest.raises(TypeError, match="Decode"):
        model.predict(texts)


def test_a_text_over_the_limit_is_refused_by_its_row(model):
    with pytest.raises(GeovwError, match="row 1: a text is longer than the limit"):
        model.predict(["fjord", "é" * (MAX_TEXT_BYTES // 2 + 1)])


def test_one_text_is_answered_without_slow_imports(monkeypatch):
    asked = ["predict", "world", "--text", "Bergen, Norway"]
    geovw(*asked)  # The first answer compiles, which needs them.
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = geovw(*asked)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert '"NO"' in done.stdout
    assert imported & {"numpy", "pandas", "scipy.linalg", "snakemake", "matplotlib"} == {"numpy"}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.text()))
def test_strings_built_from_buffers_are_arrows_own(texts):
    string_array(texts).validate(full=True)
    assert string_array(texts).equals(pa.array(texts, pa.string()))


def test_text_stays_text_in_a_workbook(model_folder, tmp_path):
    notes = ["São Paulo 東京", "=1+1", "{=A1}", "007", "2024-01-31", "http://a.b", "<r><t>x</t></r>", "<r></is>&</r>"]
    posts = pd.DataFrame({"id": "1234567890123456789", "text": "sushi shrine", "note": notes})
    posts.to_csv(tmp_path / "in.csv", index=False)
    geovw_here("predict", model_folder, tmp_path / "in.csv", "--keep", "note", "-o", tmp_path / "out.xlsx")
    columns = {head.value: cells for head, *cells in openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns}
    assert [(cell.value, cell.data_type) for cell in columns["note"]] == [(note, "s") for note in notes]
    assert columns["id"][0].value == "1234567890123456789"
    assert columns["lat"][0].value == pytest.approx(35.02, abs=0.3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.text(st.sampled_from('a <&>\r\n\t\x0c"é😀'), min_size=1) | st.just("_x0041_"), min_size=1))
def test_any_text_is_read_back_from_a_workbook(texts):
    workbook.write_workbook([pa.table({"text": texts, "n": range(len(texts))})] * 2, file := io.BytesIO())
    file.seek(0)
    rows = CalamineWorkbook.from_filelike(file).get_sheet_by_name("answers", load_merged_cells=False).to_python()
    assert rows == [["text", "n"], *[[text, n] for n, text in enumerate(texts)] * 2]


@pytest.mark.parametrize(("texts", "cause"), [(["a"] * 5, "at most 5 rows"), (["a" * 40_000], "Row 2 .* 40,000")])
def test_what_a_sheet_cannot_hold_is_refused_and_not_cut(monkeypatch, texts, cause):
    monkeypatch.setattr(workbook, "MAX_ROWS", 5)
    with pytest.raises(GeovwError, match=cause):
        workbook.write_workbook([pa.table({"text": texts})], io.BytesIO())
