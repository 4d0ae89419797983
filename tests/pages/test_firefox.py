"""The main paths in Firefox, with real clicks and keys."""

from tests.pages.browsing import csv_rows
from tests.pages.firefox import eventually, running
from tests.test_serve import serving
from tests.world import documents

ENTER, END = "\ue007", "\ue010"


def test_from_a_text_to_a_file_its_downloads_and_its_map(model_folder, tmp_path):
    def downloaded(name):
        eventually(lambda: (tmp_path / name).exists() and (tmp_path / name).stat().st_size, name)
        eventually(lambda: not list(tmp_path.glob("*.part")), name)
        return tmp_path / name

    documents(600, seed=1)[["id", "text"]].to_csv(tmp_path / "posts.csv", index=False)
    with serving(model_folder) as address, running(tmp_path) as firefox:
        firefox.open(address)
        firefox.click("#text")
        firefox.type("fjord ferry")
        firefox.click("#locate")
        firefox.find("#card", "Norway")
        firefox.find(".label.answer")

        firefox.choose_file(tmp_path / "posts.csv")
        firefox.find("#summary", "600 texts")
        firefox.find(".label", "BRAZIL")
        firefox.click("#row-1")
        firefox.find("#card .word")
        firefox.type(END)
        firefox.find("#card", "doc-1-599")

        firefox.click("summary")
        firefox.click("[name=within]")
        firefox.type(f"Norway,JP{ENTER}")
        firefox.find("#in-force", "only in Norway, Japan")
        firefox.click("#downloads button", "CSV")
        rows = csv_rows(downloaded("posts-only-in-Norway-Japan-answers.csv").read_bytes())
        assert (len(rows), {row["country"] for row in rows}) == (600, {"NO", "JP"})
        firefox.click("#downloads button", "Map")

        firefox.open(downloaded("posts-only-in-Norway-Japan-answers.html").as_uri())
        firefox.find("#in-force", "only in Norway, Japan")
        firefox.click("#tabs button", "Countries")
        firefox.find(".label", f"Japan {sum(row['country'] == 'JP' for row in rows)}")
        firefox.click("#counts button", "Japan")
        firefox.find("#narrowed", "in Japan")
        firefox.click(".mark")
        firefox.find("#listed", "text")
        assert firefox.errors == []
