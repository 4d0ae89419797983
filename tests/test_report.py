import base64
import json
import re
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from geovw.pipeline.plan import Plan
from geovw.pipeline.study import Study
from geovw.report.__main__ import write_report
from geovw.report.basemap import View
from geovw.report.charts import curve_looks
from geovw.report.findings import PRESETS_IN_WORDS
from geovw.report.scores import System
from geovw.report.table import Cell, Table
from geovw.settings import PRESETS
from tests.world import REPOSITORY, TOWNS, documents, geovw, run_here, write_study

HOSTILE = "=1+1 <script>alert(1)</script> $x^$ 50% a_b & \\input{c} |#~"
HOSTILE_LATEX = (
    r"=1+1 \textless{}script\textgreater{}alert(1)\textless{}/script\textgreater{} \$x\textasciicircum{}\$ 50\% a\_b "
    r"\& \textbackslash{}input\{c\} \textbar{}\#\textasciitilde{}"
)
HOSTILE_MARKDOWN = r"=1+1 &lt;script>alert(1)&lt;/script> \$x^\$ 50% a\_b &amp; \\input{c} \|#\~"
HIERARCHY = {"grid": "kd", "size": 100, "depth": 2, "optimizer": "online", "passes": 2, "character_grams": False}
FLAT = "results/a_world/nb.fields-none/uniform-5/sf1-d1"
DEEP = "results/a_world/hierlr/kd-100/sf4-d2"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.addresses = set(), "", []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The field `hint` gives each document's town away in train and dev, and names a wrong one in test."""
    folder, rows = tmp_path_factory.mktemp("study"), documents(960)
    rows["split"] = np.repeat(["train", "dev", "test"], [720, 120, 120])
    is_test = rows["split"] == "test"
    rows["hint"] = [f"town{town} " * 9 for town in (rows.index + is_test) % len(TOWNS)]
    rows.loc[is_test, "text"] = HOSTILE + " " + rows.loc[is_test, "text"]
    rows.loc[0, "lat"] = None
    rows.to_csv(folder / "world.csv", index=False)
    rows.loc[is_test, ["id", "lat", "lon"]].iloc[:29:-1].to_csv(folder / "theirs.csv", index=False)
    corpus = {"source": "world.csv", "predictions": {HOSTILE: "theirs.csv"}}
    experiments = {
        "nb": {"grid": "uniform", "size": 5, "smoothing": 10, "fields": [[], ["hint"]]},
        "hierlr": HIERARCHY | {"sf": [2, 4]},
    }
    write_study(folder, {"a_world": corpus}, experiments, batches=1)
    done = geovw("run", "--cores", 1, cwd=folder)
    files = folder / "results/report.files/a_world"
    return SimpleNamespace(folder=folder, files=files, rows=rows, printed=done.stdout)


def report_here(folder, monkeypatch, rows, preset, **settings):
    """The report of one configuration, without Snakemake. Returns the page and the folder of the corpus's files."""
    rows.to_csv(folder / "rows.csv", index=False)
    run_here(folder, "rows.csv", preset, **settings)
    monkeypatch.chdir(folder)
    study = Study({"corpora": {"corpus": "rows.csv"}, "experiments": {"model": {"preset": preset, **settings}}})
    write_report(study, {name: Plan(study).result(each) for name, each in study.configurations.items()})
    return Page(folder / "results/report.html"), folder / "results/report.files/corpus"


def test_the_run_prints_the_table_the_rows_set_aside_and_the_path(study):
    score = json.loads((study.folder / FLAT.replace("none", "hint") / "metrics.json").read_text())["test"]["acc161"]
    assert re.search(rf"^nb +uniform +5°, fields hint +{score:.1f} ", study.printed, re.MULTILINE)
    assert "1 set aside: half-missing coordinates (world.csv, line 2)" in study.printed
    assert study.printed.endswith(f"Report: {study.folder / 'results/report.html'}\n")


def test_the_configuration_is_chosen_on_dev_though_another_wins_on_test(study):
    chosen = pd.read_csv(study.files / "results.csv").set_index("method").loc["nb"]
    other = json.loads((study.folder / FLAT / "metrics.json").read_text())
    assert chosen["evidence"] == "words, metadata (hint)"
    assert chosen["acc161"] < other["test"]["acc161"] - 30
    sweep = pd.read_csv(study.files / "sweep.csv").query("method == 'nb'").set_index("chosen")
    assert sweep.loc[True, "acc161"] > sweep.loc[False, "acc161"] == other["dev"]["acc161"]


def test_floor_ceiling_and_another_system_stand_beside_the_models(study):
    results = pd.read_csv(study.files / "results.csv").set_index("method")
    assert results.loc["centre", "acc161"] == 0
    assert results.loc["nb", "oracle_acc161"] == 100
    theirs = results.iloc[-1]
    assert (theirs["acc161"], theirs["median_km"], theirs["parameters"]) == (75, 0, "from a file, 30 unanswered")
    assert theirs["acc161_low"] < 75 < theirs["acc161_high"]
    assert results["p"].isna().tolist() == (results["acc161"] == results["acc161"].max()).tolist()
    assert results.loc["centre", "p"] < 0.01


def test_the_page_lists_its_contents_explains_its_presets_and_gives_the_margin(study):
    page, results = Page(study.folder / "results/report.html"), pd.read_csv(study.files / "results.csv")
    assert re.search(r"Contents\s+a_world\s+Results\s+Errors", page.text)
    html = (study.folder / "results/report.html").read_text("utf-8")
    assert all(f'id="{address[1:]}"' in html for address in page.addresses if address.startswith("#"))
    assert PRESETS_IN_WORDS.keys() == PRESETS.keys()
    assert PRESETS_IN_WORDS["nb"] in page.text
    best, second = results["acc161"].nlargest(2)
    assert re.search(rf"is {best:.1f}, by hierlr k-d: {best - second:.1f} points ahead of .*\(p [<=] ", page.text)


def test_no_two_curves_look_alike():
    runs = [SimpleNamespace(method=f"method {number // 2}") for number in range(22)]
    compared = [System("centre", []), *(System("", [], run) for run in runs), *[System("rival", [])] * 12]
    looks = curve_looks(SimpleNamespace(runs=runs), compared)
    assert len(set(looks)) == len(compared)
    assert looks[0][0] not in [colour for colour, _ in looks[1:]]


def test_the_page_has_every_figure_and_needs_nothing_else(study):
    addresses = Page(study.folder / "results/report.html").addresses
    images = {base64.b64decode(address.split(",")[1]) for address in addresses if address.startswith("data:image")}
    names = ["error-distribution", "error-map", "sweep-sf", "ranks-flat", "ranks-hierarchy"]
    assert images == {(study.files / f"{name}.svg").read_bytes() for name in names}
    links = [address for address in addresses if not address.startswith(("data:", "#"))]
    assert links
    assert all((study.folder / "results" / link).is_file() for link in links)


def test_documents_and_names_stay_text_in_every_output(study):
    page = Page(study.folder / "results/report.html")
    assert "script" not in page.tags
    assert page.text.count(f"“{HOSTILE} ") == 2
    assert pd.read_csv(study.files / "results.csv")["method"].iloc[-1] == f"'{HOSTILE}"
    assert f"\n{HOSTILE_LATEX} & " in (study.files / "results.tex").read_text()
    assert f"\n| {HOSTILE_MARKDOWN} | " in (study.files / "results.md").read_text()
    assert r"results/a\_world/" in (study.files / "settings.tex").read_text()
    assert not any("<script" in path.read_text() for path in study.files.glob("*.svg"))


def test_headings_and_captions_stay_text_too(tmp_path):
    Table("t", HOSTILE, [HOSTILE], 1, [[[Cell("[a]\n\x1b")]]], [{HOSTILE: 1}]).write(tmp_path)
    latex = (tmp_path / "t.tex").read_text()
    assert latex.count(HOSTILE_LATEX) == (tmp_path / "t.md").read_text().count(HOSTILE_MARKDOWN) == 2
    assert "\n{[}a{]} \\\\\n" in latex
    assert (tmp_path / "t.csv").read_text().startswith("\"'=1+1")


def test_a_cell_is_named_after_its_city_and_has_that_city_s_words(study):
    words = pd.read_csv(study.files / "top-words.csv")
    assert words["cell"].nunique() == 8
    for city, own in words.groupby("city"):
        local = next(local for name, (_, _, local) in TOWNS.items() if name[-3:] == city[-3:])
        assert own["word"].iloc[0] in local.split()


def test_local_words_have_the_most_gain_and_common_ones_the_least(study):
    words = pd.read_csv(study.files / "igr-words.csv")["word"].tolist()
    local = " ".join(f"{name} {local}" for name, (_, _, local) in TOWNS.items()).lower().split()
    assert set(words[:10]) <= set(local)
    assert not set(words[-10:]) & set(local)


def test_exported_cells_hold_the_training_documents_that_they_count(study):
    features = json.loads((study.files / "grids/hierlr-kd.geojson").read_text())["features"]
    points = study.rows.query("split == 'train'")[["lon", "lat"]].to_numpy()
    assert {feature["properties"]["level"] for feature in features} == {1, 2}
    for feature in features:
        low, _, high, *_ = feature["geometry"]["coordinates"][0]
        assert ((low < points) & (points <= high)).all(axis=1).sum() == feature["properties"]["n_documents"]


def test_a_second_run_does_nothing_until_another_system_s_file_changes(study):
    report = study.folder / "results/report.html"
    before = report.stat().st_mtime_ns
    assert "Nothing to be done" in geovw("run", "--cores", 1, cwd=study.folder).stderr
    assert report.stat().st_mtime_ns == before
    (study.folder / "theirs.csv").touch()
    planned = geovw("run", "--dry-run", cwd=study.folder)
    assert re.findall(r"^(?:rule|Job \d+:) (\w+)", planned.stdout + planned.stderr, re.MULTILINE) == ["report", "all"]


def test_a_run_for_one_result_prints_no_table_and_imports_no_matplotlib(study, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = geovw("run", FLAT.replace("nb.fields-none", "kl") + "/metrics.json", "-p", "--cores", 1, cwd=study.folder)
    assert "geovw.pipeline.plan" in done.stderr
    assert "matplotlib" not in done.stderr
    assert "Report:" not in done.stdout


def test_a_missing_file_of_predictions_stops_the_run_before_any_job(tmp_path, corpus_file):
    write_study(tmp_path, {"world": {"source": str(corpus_file), "predictions": {"rival": "gone.csv"}}}, {"nb": None})
    done = geovw("run", "--cores", 1, cwd=tmp_path, status=1)
    assert "corpus world, predictions of 'rival': there is no file gone.csv." in done.stderr
    assert not (tmp_path / "results").exists()


def test_people_are_neither_quoted_nor_finely_placed(tmp_path, monkeypatch):
    rows = documents(600)
    rows["user"] = [f"user{number % 120}" for number in rows.index]
    rows["text"] += [f" secret{chr(97 + number % 12)}{chr(97 + number % 120 // 12)}" * 3 for number in rows.index]
    page, files = report_here(tmp_path, monkeypatch, rows, "hierlr", **HIERARCHY, sf=4)
    assert "secret" not in page.text
    assert {"fjord", "tango", "sushi"} & set(pd.read_csv(files / "top-words.csv")["word"])
    boxes = np.load(next(tmp_path.glob("results/corpus/**/boxes.degrees.npy")))
    assert (boxes == boxes.round(2)).all()
    assert (boxes != boxes.round(1)).any()


def test_unspaced_words_are_recovered_and_dev_stands_in_for_a_missing_test(tmp_path, monkeypatch):
    rows = pd.DataFrame([("今天京都", 35.0, 135.8), ("今天上海", 31.2, 121.5)] * 60, columns=["text", "lat", "lon"])
    rows["split"] = ["train"] * 100 + ["dev"] * 20
    page, files = report_here(tmp_path, monkeypatch, rows, "igr")
    words = pd.read_csv(files / "igr-words.csv")["word"].tolist()
    assert words[-1] == "今天"
    assert set(words[:-1]) <= {"京都", "上海", "天京", "天上"}
    assert "no test split" in page.text


def test_a_map_of_fiji_does_not_span_the_world():
    islands = np.array([[-18.1, 178.4], [-16.8, -179.9]])
    view = View.around(islands, 1.6)
    assert view.east - view.west < 5
    assert view.holds(islands).all()
    assert len(view.shifts) == 2


@pytest.mark.parametrize(("name", "start"), [("x.png", b"\x89PNG"), ("x.svg", b"<?xml")])
def test_cells_draws_any_text(model_folder, tmp_path, name, start):
    geovw("cells", model_folder, "--text", "fjord ferry", "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_cells_writes_a_page_and_a_ranked_grid(study, tmp_path):
    for name in ("x.html", "x.geojson"):
        geovw("cells", study.folder / DEEP / "model", "--text", f"{HOSTILE} tango steak", "-o", tmp_path / name)
    page = Page(tmp_path / "x.html")
    assert HOSTILE in page.text
    assert page.tags & {"script", "img"} == {"img"}
    cells = pd.DataFrame(cell["properties"] for cell in json.loads((tmp_path / "x.geojson").read_text())["features"])
    assert cells.query("rank == 1")[["level", "lat", "lon"]].to_numpy() == pytest.approx(
        np.array([[1, -34.6, -58.4], [2, -34.6, -58.4]]), abs=0.3
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--text", "a", "-o", "x.gif"], "x.gif: the name of the output must end in one of"),
        (["-o", "x.png"], "x.png: a map needs --text"),
        (["--text", " ", "-o", "x.png"], "--text: it is blank"),
    ],
)
def test_cells_refuses_what_it_cannot_draw(model_folder, tmp_path, arguments, message):
    assert message in geovw("cells", model_folder, *arguments, cwd=tmp_path, status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "path", [REPOSITORY / "config.yaml", *sorted(REPOSITORY.glob("examples/[!w]*.yaml"))], ids=lambda p: p.stem
)
def test_each_example_compares_the_four_methods_on_both_grids(path):
    study = Study(yaml.safe_load(path.read_text()), on_this_machine=False)
    settings = [configuration.settings for configuration in study.configurations.values()]
    found = {(each.grid, each.method, bool(each.cutoff), each.depth != 1) for each in settings}
    methods = [("nb", False, False), ("nb", True, False), ("lr", False, False), ("lr", False, True)]
    assert found >= {(grid, *method) for grid in ("uniform", "kd") for method in methods}
