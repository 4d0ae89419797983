"""The server's page and its OpenAPI page. What it shares with the map file is tested there."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.pages.browsing import MARKUP, PHONE, csv_rows, download, drop, rows, search
from tests.test_serve import serving
from tests.world import documents, run_here

POSTS = b"id,text\na,fjord pretzel ferry\nb,dosa marina\nc,a good day\n"


@pytest.fixture(scope="module")
def address(model_folder):
    with serving(model_folder) as served:
        yield served


def locate(page, text):
    page.locator("#text").press_sequentially(text)
    page.press("#text", "Control+Enter")


def set_option(page, label, value):
    if not page.get_by_label(label).is_visible():
        page.click("summary")
    page.get_by_label(label).fill(value)
    page.get_by_label(label).press("Enter")


def test_a_typed_text_is_mapped_with_its_radius_words_and_alternatives(visit, address, model):
    text = "fjord ferry, then a tango"
    expected, page = model.predict(text, top=4, explain=True).iloc[0], visit(address)
    locate(page, text)
    expect(page.locator("#card h2")).to_contain_text(expected.place)
    expect(page.locator("#card")).to_contain_text("Norway")
    expect(page.locator(".word")).to_have_text(expected.words.split("; "))
    expect(page.locator(".alternatives li").first).to_contain_text(expected.place_2)
    shown_km = float(page.locator(".figures b").last.inner_text().removesuffix(" km").replace(",", ""))
    assert shown_km == pytest.approx(expected.radius_km, abs=0.5)
    expect(page.locator(".pin.answer")).to_be_in_viewport()
    (feature,) = json.loads(download(page, "GeoJSON")[1])["features"]
    assert feature["geometry"]["coordinates"] == [expected.lon, expected.lat]


def test_options_apply_to_what_is_shown_and_downloads_agree_with_it(visit, address):
    page = visit(address)
    locate(page, "tango steak")
    expect(page.locator("#card")).to_contain_text("Argentina")
    drop(page, "posts.csv", POSTS)
    expect(rows(page).first).to_contain_text("Norway")
    set_option(page, "Only in", "germany, IN")
    expect(rows(page).first).to_contain_text("Germany")
    expect(page.locator("#state")).to_have_text(re.compile(r"posts.csv\s+3 texts\s+only in Germany, India"))
    page.fill("#least", "75")
    expect(rows(page).last).to_contain_text("No answer")
    name, contents = download(page, "CSV")
    assert name == "posts-only-in-Germany-India-at-least-75-sure-answers.csv"
    assert [(row["id"], row["country"]) for row in csv_rows(contents)][1:] == [("b", "IN"), ("c", "")]
    search(page, "dosa", "1 of 3 texts")
    assert [row["id"] for row in csv_rows(download(page, "CSV")[1])] == ["b"]


def test_an_option_that_is_set_while_a_file_is_on_its_way_applies_to_that_file(visit, address):
    page = visit(address)
    locate(page, "tango steak")
    expect(page.locator("#card")).to_contain_text("Argentina")
    page.route(re.compile(r"predict/file(?!.*within)"), lambda never_answered: None)
    drop(page, "posts.csv", POSTS)
    set_option(page, "Only in", "IN")
    expect(page.locator("#state")).to_have_text(re.compile(r"posts.csv\s+3 texts\s+only in India"))


def test_a_mistake_in_an_option_is_shown_in_the_page_s_words_and_changes_nothing(visit, address):
    page = visit(address)
    drop(page, "posts.csv", POSTS)
    expect(rows(page)).to_have_count(3)
    set_option(page, "Only in", "<b>")
    expect(page.get_by_role("alert")).to_contain_text("“Only in”: '<b>' is neither")
    expect(page.locator("#in-force")).to_be_hidden()
    assert download(page, "CSV")[0] == "posts-answers.csv"
    set_option(page, "Only in", "")
    expect(page.get_by_role("alert")).to_be_hidden()
    set_option(page, "Right if within (km)", "far")
    expect(page.get_by_role("alert")).to_contain_text("“Right if within (km)”: Input should be a valid number")
    set_option(page, "Right if within (km)", "")
    expect(page.get_by_role("alert")).to_be_hidden()
    drop(page, "other.csv", b"a,b\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("name it with the option “Column of texts”")
    assert "`" not in page.inner_text("#error")
    expect(page.locator("#source")).to_have_text("posts.csv")


def test_downloads_all_arrive_locate_nothing_again_and_leave_the_warning(visit, address, tmp_path):
    page, started, asked = visit(address), [], []
    drop(page, "odd.txt", b"xq zv\n" * 30)
    expect(page.get_by_role("status").first).to_contain_text("unknown to the model")
    page.on("download", lambda download: started.append(download))
    page.on("request", lambda request: asked.append(request.url))
    with page.expect_download(lambda _: len(started) == 3):
        for label in ("CSV", "Excel", "Map"):
            page.get_by_role("button", name=label, exact=True).click()
    saved = {each.suggested_filename: each for each in started}
    assert sorted(saved) == ["odd-answers.csv", "odd-answers.html", "odd-answers.xlsx"]
    assert not [url for url in asked if "predict" in url]
    expect(page.locator("#status")).to_contain_text("unknown to the model")
    assert "`" not in page.inner_text("#status")
    assert '"source":"odd.txt"' in saved["odd-answers.html"].path().read_text("utf-8")


def test_a_dropped_file_stays_text_on_the_page_and_in_its_download(visit, address):
    page = visit(address)
    drop(page, f"{MARKUP}.csv", f"id;text\r\n{MARKUP};kava reef {MARKUP}\r\nb;=1+1\r\nc;\r\n".encode("utf-8-sig"))
    expect(page.locator("#rows .snippet")).to_have_text([f"kava reef {MARKUP}", "=1+1", ""])
    expect(page.locator("#source")).to_have_text(f"{MARKUP}.csv")
    rows(page).first.click()
    expect(page.locator(".word").first).to_have_text(re.compile("kava|reef"))
    expect(page.locator("#card dd")).to_have_text(MARKUP)
    saved = csv_rows(download(page, "CSV")[1])
    assert [row["text"] for row in saved] == [f"kava reef {MARKUP}", "'=1+1", ""]
    assert saved[0]["country"] == "FJ"


def test_a_file_in_another_encoding_is_refused_until_that_is_named(visit, address):
    page = visit(address)
    page.set_input_files("#file", {"name": "é.txt", "mimeType": "text/plain", "buffer": "café tango".encode("cp1252")})
    expect(page.get_by_role("alert")).to_contain_text("é.txt, line 1: the text is not utf-8")
    set_option(page, "Encoding", "cp1252")
    expect(page.locator("#card blockquote")).to_have_text("café tango")
    expect(page.locator("#card")).to_contain_text("Argentina")


def test_a_file_without_the_model_s_fields_gets_the_page_s_values(visit, tmp_path):
    corpus = documents(360)
    corpus.assign(text="a good day", words=corpus.text).to_csv(tmp_path / "zones.csv", index=False)
    with serving(run_here(tmp_path, tmp_path / "zones.csv", "text", fields=["words"]) / "model") as address:
        page = visit(address)
        page.get_by_label("words").fill("safari matatu")
        drop(page, "days.txt", b"a good day\nrain\n")
        expect(page.locator("#rows .title")).to_have_text([re.compile("Kenya")] * 2)
        expect(page.locator("#status")).to_contain_text("days.txt has no column 'words'")
        rows(page).first.click()
        expect(page.locator("#card dd").last).to_have_text("safari matatu")
        expect(page.locator(".word").first).to_have_text(re.compile("^(safari|matatu)$"))


def test_the_world_offers_sentences_marks_their_names_and_takes_a_file_as_a_collection(visit):
    with serving("world") as address:
        page = visit(address)
        page.get_by_role("button", name="Floods cut the road").click()
        expect(page.locator("#card mark")).to_have_text(["Kathmandu", "Pokhara", "Bharatpur"])
        page.locator("#card mark").last.click()
        expect(page.locator("#named")).to_contain_text("Nepal")
        expect(page.locator(".pin.lit")).to_be_in_viewport()
        page.locator(".pin.named:not(.lit)").first.click()
        expect(page.locator("#card mark.lit")).to_have_text(re.compile("Kathmandu|Pokhara"))

        drop(page, "maine.txt", b"Portland\n" + b"Bangor in Maine\nAugusta in Maine\nKennebunkport\nBar Harbor\n" * 8)
        expect(rows(page).first).to_contain_text("Portland, Oregon, United States")
        page.click("summary")
        page.get_by_label("one collection").check()
        expect(page.locator("#in-force")).to_have_text("as one collection")
        page.click("summary")
        # Explained alone, the text would be in Oregon again.
        with page.expect_response("**/tag"), page.expect_response("**/predict"):
            rows(page).first.click()
        expect(page.locator("#card")).to_contain_text("Maine, United States")


def test_the_page_fits_a_phone(visit, address):
    page = visit(address, size=PHONE)
    drop(page, "long.txt", b"sushi " + b"x" * 500)
    expect(page.locator("#card")).to_contain_text("Japan")
    expect(page.locator("#card h2")).to_be_in_viewport()
    assert page.evaluate("document.querySelector('main').scrollWidth") == PHONE["width"]
    expect(page.locator(".pin.answer")).to_be_in_viewport()


def test_the_openapi_page_opens_beside_the_results_and_runs_its_example_offline(visit, address):
    page = visit(address)
    drop(page, "posts.csv", POSTS)
    with page.expect_popup() as opened:
        page.get_by_role("link", name="API").click()
    opened.value.wait_for_load_state()
    assert opened.value.url == f"{address}/docs"
    opened.value.close()
    expect(rows(page)).to_have_count(3)
    page.goto(f"{address}/docs")
    page.get_by_text("Locate one text").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"country": "NO"')
