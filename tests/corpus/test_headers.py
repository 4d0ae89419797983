"""Which row is the header, in delimited text and in workbooks."""

import csv
import random

import openpyxl
import pytest
from corpus_kit import pick, read, write

from geovw.corpus.columns import USUAL_NAMES
from geovw.corpus.formats import delimited, excel
from geovw.corpus.settings import CorpusSettings
from geovw.errors import GeovwError

KNOWN_WORDS = [name for names in USUAL_NAMES.values() for name in names[:9]]
OTHER_NAMES = ["kind", "Quelle", "rôle", "種類", "note 2", "channel"]
PREAMBLES = [
    [["Field notes"]],
    [["Field notes"], []],
    [["Description"], []],
    [[], ["# Exported: 2024-01-31"], ["# Source: the archive"]],
    [["Date", "2024-01-31"], ["Author", "the museum"], []],
    [["Description", "Sites of the survey"], ["Time", "noon"], []],
]


def save(tmp_path, rows, layout):
    """As a workbook or with this delimiter, every row as wide as the widest, as spreadsheets save them."""
    width = max(map(len, rows))
    if layout == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"
    with (tmp_path / "t.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, delimiter=layout).writerows(row + [""] * (width - len(row)) for row in rows)
    return tmp_path / "t.csv"


def rows_of_known_words(rng, width):
    """Data made of the very words that headers are, with a blank row here and there."""
    rows = [
        [rng.choice([*KNOWN_WORDS, "Oslo, in Norway", "7"]) for _ in range(width)] for _ in range(rng.randint(1, 12))
    ]
    for row in rows:
        row[rng.randrange(width)] = f"Lima {rng.random()}"
    return [blank_or_row for row in rows for blank_or_row in ([[], row] if rng.random() < 0.1 else [row])]


@pytest.mark.parametrize("layout", [",", ";", "\t", "xlsx"])
@pytest.mark.parametrize("seed", range(12))
def test_no_word_in_the_data_displaces_the_header_whatever_stands_above_it(tmp_path, seed, layout):
    rng = random.Random(seed)
    header = rng.sample(OTHER_NAMES, rng.randint(3, 5))
    header.insert(column := rng.randrange(len(header)), rng.choice(["text", "Body", "Texte"]))
    preamble = rng.choice([[], *PREAMBLES])
    if any(len(row) > 1 for row in preamble):
        header += ["id", "user", "split"]
    body = rows_of_known_words(rng, len(header))
    found, _ = read(save(tmp_path, [*preamble, header, *body], layout), labelled=False)
    assert [text for text in pick(found, "text") if text] == [row[column] for row in body if row]


@pytest.mark.parametrize("layout", [",", "\t", "xlsx"])
@pytest.mark.parametrize("seed", range(12))
def test_a_table_without_a_text_column_is_refused_whatever_words_it_holds(tmp_path, seed, layout):
    rng = random.Random(seed)
    header = rng.sample(OTHER_NAMES, rng.randint(1, 4))
    with pytest.raises(GeovwError, match=f"no text column was found among '{header[0]}'"):
        read(save(tmp_path, [header, *rows_of_known_words(rng, len(header))], layout), labelled=False)


@pytest.mark.parametrize("seed", range(12))
def test_unquoted_sentences_under_one_name_are_each_a_text(tmp_path, seed):
    rng = random.Random(seed)
    texts = ["Oslo", *(", ".join(["Oh", *rng.choices(KNOWN_WORDS, k=rng.randrange(4))]) for _ in range(8))]
    assert pick(read(write(tmp_path / "t.csv", "\n".join(["text", *texts])), labelled=False)[0], "text") == texts


@pytest.mark.parametrize(
    "content",
    [
        "Oslo\nCusco\nMessage\nPerth\n",
        "Oslo\nCusco\n\nText\nPerth\n",
        ",post\n0,tweet\n1,reply\n",
        "post\tkind\nWell, message, user\ta\nOh, I, see\tb\n",
    ],
)
def test_texts_without_a_header_are_never_lost(tmp_path, content):
    with pytest.raises(GeovwError, match=r"no text column.*format=lines"):
        read(write(tmp_path / "t.csv", content), labelled=False)


@pytest.mark.parametrize(
    "above",
    ["What,North,East\n", "Record,Position,\n", "Description,a,b\nAuthor,c,d\n", "Survey; spring\n", "```csv\n"],
)
def test_coordinates_over_numbers_are_the_header_under_anything(tmp_path, above):
    rows, tally = read(write(tmp_path / "t.csv", f'{above}text,"Latitude\n(deg)",lon\nOslo,59.9,10.7\n```\n'))
    assert (pick(rows, "text", "lat"), tally.set_aside) == ([("Oslo", 59.9)], {})


@pytest.mark.parametrize(
    ("above", "settings"),
    [("Sites\n\n", {}), ("# Sites\n# of 2024\n", {}), ("Sites\nof 2024\n", {"text_column": "text"})],
)
def test_one_column_may_have_a_title_that_is_set_off_or_a_name_that_is_given(tmp_path, above, settings):
    rows, _ = read(write(tmp_path / "t.csv", f"{above}text\nOslo\nmessage\n"), labelled=False, **settings)
    assert pick(rows, "text") == ["Oslo", "message"]


def test_two_possible_headers_are_refused(tmp_path):
    path = write(tmp_path / "t.csv", "Description,Sites\nOwner,me\n\nid,text\n1,Oslo\n")
    with pytest.raises(GeovwError, match=r"row 4 could be the header.*text_column"):
        read(path, labelled=False)
    assert pick(read(path, labelled=False, text_column="text")[0], "text") == ["Oslo"]


def test_the_header_is_located_for_writing_back(tmp_path):
    rows = [[None, "Sites"], [], [None, "id", "text"], [None, "1", "Oslo"]]
    assert excel.header_of(save(tmp_path, [[], *rows], "xlsx"), CorpusSettings()) == ("Sheet", 4, 1)
    header = delimited.header_of(save(tmp_path, rows, ";"), CorpusSettings())
    assert (header.cells, header.delimiter, header.line) == (["", "id", "text"], ";", 3)
