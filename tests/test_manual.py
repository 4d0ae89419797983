"""The manual agrees with the code. `python -m tests.test_manual` prints the tables of docs/configuration.md."""

import io
import json
import re

import pandas as pd
import pytest
import yaml

from geovw.pipeline.study import CorpusEntry, Study, StudyEntries
from geovw.settings import PRESETS, Settings
from tests.doc_examples import run_examples
from tests.world import REPOSITORY, documents

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
CONFIGURATION = REPOSITORY / "docs" / "configuration.md"


def written(value):
    return json.dumps(value, separators=(", ", ": ")).replace('"', "")


def settings_table(kind):
    rows = [
        f"| `{name}` | {'required' if field.is_required() else f'`{written(field.default)}`'} | {field.description} |"
        for name, field in kind.model_fields.items()
    ]
    return "\n".join(["| key | default | meaning |", "|---|---|---|", *rows, "", ""])


def presets_table():
    rows = [
        f"| `{name}` | {', '.join(f'`{key}: {written(value)}`' for key, value in changes.items()) or 'nothing'} |"
        for name, changes in PRESETS.items()
    ]
    return "\n".join(["| preset | changes from the defaults |", "|---|---|", *rows, "", ""])


TABLES = {kind.__name__: settings_table(kind) for kind in (StudyEntries, Settings, CorpusEntry)}
TABLES["presets"] = presets_table()


@pytest.mark.parametrize("name", TABLES)
def test_every_setting_is_documented_as_it_is(name):
    assert TABLES[name] in CONFIGURATION.read_text("utf-8") + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_named_settings_exist(page):
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    known = {*Settings.model_fields, *CorpusEntry.model_fields, *StudyEntries.model_fields}
    assert set(re.findall(r"--set ([a-z_0-9]+)=", text)) <= known


def test_the_readme_s_examples_without_labels_give_the_right_answers(tmp_path):
    (tmp_path / "letters.csv").write_text("text\nWe landed at Cork on Friday\n")
    ran = run_examples("README.md", "Texts without labels", tmp_path)
    located, tagged = (pd.read_csv(io.StringIO(text)) for text in ran.printed[:2])
    assert located[["place_kind", "country"]].to_numpy().tolist() == [["town", "SN"]]
    assert tagged.country.tolist() == ["US", "US", "NG", "KE"]
    assert ran.names["answers"].place.tolist() == ["Nelson", "Passau"]
    assert (tmp_path / "map.html").exists()


def test_the_readme_s_examples_with_coordinates_run(tmp_path):
    for seed, name in enumerate(["posts", "new", "gold"]):
        documents(400, seed).to_csv(tmp_path / f"{name}.csv", index=False)
    run_examples("README.md", "Texts with coordinates", tmp_path)
    assert len(pd.read_csv(tmp_path / "answers.csv")) == len(pd.read_csv(tmp_path / "gold.csv"))
    assert pd.read_csv(tmp_path / "doubtful.csv").suspicion.is_monotonic_decreasing


def test_the_wnut_example_has_its_systems_at_both_levels():
    study = Study(yaml.safe_load((REPOSITORY / "examples" / "wnut.yaml").read_text()))
    found = {(study.corpora[each.corpus].level, each.preset) for each in study.configurations.values()}
    assert found >= {(level, preset) for level in ("tweet", "user") for preset in ("ibm", "fujixerox", "csiro")}


if __name__ == "__main__":
    print(*TABLES.values(), sep="")
