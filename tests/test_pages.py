"""The server's page, its OpenAPI page and the map file, in headless Chromium."""

import csv
import io
import json
import os
import re
import shutil

import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

from geovw.errors import GeovwError
from geovw.maps.map_page import CHARACTERS_SHOWN, MAX_POINTS, write_map
from tests.test_serve import serving
from tests.world import geovw

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!--"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
ANSWER_RGB = [0xD1, 0x49, 0x2E]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def address(model_folder):
    with serving(model_folder) as served:
        yield served


@pytest.fixture
def visit(browser):
    """Open a page. By the test's end it must have asked for nothing beyond `home`, and broken no script or policy."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))

    def opened(home, path=""):
        own = (home + "/", "blob:" + home, "data:") if home.startswith("http") else (home,)
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(home + path)
        return page

    yield opened
    assert page.evaluate("window.ran") is None
    page.close()
    assert faults == []


def answers_at(lat, lon):
    n = len(lat)
    names = [f"place {at}" for at in range(n)]
    numbers = {"lat": lat, "lon": lon, "confidence": np.linspace(0, 1, n), "radius_km": np.full(n, 30.0)}
    return pa.table({"id": names, "place": names, "country": pa.nulls(n, pa.string()), **numbers, "text": names})


def saved_map(folder, answers):
    with (folder / "map.html").open("wb") as file:
        write_map([answers], file)
    return (folder / "map.html").as_uri()


def next_frame(page):
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


def scale_km(page):
    next_frame(page)
    return float(page.inner_text("#scale").removesuffix(" km").replace(",", ""))


def middle(page):
    next_frame(page)
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def pixels_of_answer(page):
    next_frame(page)
    count = """([red, green, blue]) => {
        const canvas = document.querySelector("canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.filter((value, at) => value === red && data[at + 1] === green && data[at + 2] === blue).length;
    }"""
    return page.evaluate(count, ANSWER_RGB)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label, exact=True).click()
    return started.value.path().read_bytes()


def drop(page, name, contents):
    make = """([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(make, [name, list(contents)])})


def test_a_typed_text_is_mapped_with_its_radius_words_and_alternatives(visit, address, model):
    text = "fjord ferry, then a tango"
    expected, page = model.predict(text, top=4, explain=True).iloc[0], visit(address)
    assert pixels_of_answer(page) == 0
    page.fill("#text", text)
    page.press("#text", "Control+Enter")
    expect(page.locator("#card h2")).to_have_text(expected.place)
    expect(page.locator("#card")).to_contain_text("Norway")
    expect(page.locator(".word")).to_have_text(expected.words.split("; "))
    expect(page.locator(".alternatives li").first).to_contain_text(expected.place_2)
    shown_km = float(page.locator(".figures b").last.inner_text().removesuffix(" km").replace(",", ""))
    assert shown_km == pytest.approx(expected.radius_km, abs=0.5)
    assert pixels_of_answer(page) > 50
    (feature,) = json.loads(download(page, "GeoJSON"))["features"]
    assert feature["geometry"]["coordinates"] == [expected.lon, expected.lat]


def test_options_confine_the_answer_and_a_mistake_in_them_is_explained(visit, address):
    page = visit(address)
    page.fill("#text", "fjord pretzel ferry")
    page.click("summary")
    page.fill("[name=within]", "<b>")
    page.click("#locate")
    expect(page.get_by_role("alert")).to_contain_text("within: '<b>' is neither")
    page.fill("[name=within]", "de")
    page.click("#locate")
    expect(page.locator("#card")).to_contain_text("Germany")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_dropped_file_stays_text_on_the_page_and_in_its_download(visit, address):
    page = visit(address)
    drop(page, "posts.csv", f"id;text\r\n{MARKUP};kava reef {MARKUP}\r\nb;=1+1\r\nc;\r\n".encode("utf-8-sig"))
    expect(page.locator("#summary")).to_have_text("3 texts 1 without an answer")
    expect(page.locator("#rows .snippet")).to_have_text([f"kava reef {MARKUP}", "=1+1", ""])
    page.locator("#rows button").first.click()
    expect(page.locator("#card")).to_contain_text("kava")
    expect(page.locator(".word").first).to_have_text(re.compile("kava|reef"))
    expect(page.locator("#card dd")).to_have_text(MARKUP)
    saved = download(page, "CSV")
    assert saved.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(saved.decode("utf-8-sig"))))
    assert [row["text"] for row in rows] == [f"kava reef {MARKUP}", "'=1+1", ""]
    assert rows[0]["country"] == "FJ"


def test_a_file_in_another_encoding_is_refused_until_that_is_named(visit, address):
    page = visit(address)
    page.set_input_files("#file", {"name": "é.txt", "mimeType": "text/plain", "buffer": "café tango".encode("cp1252")})
    expect(page.get_by_role("alert")).to_contain_text("é.txt, line 1: the text is not utf-8")
    page.fill("[name=encoding]", "cp1252")
    page.click("#reread")
    expect(page.locator("#card blockquote")).to_have_text("café tango")
    expect(page.locator("#card")).to_contain_text("Argentina")


def test_the_page_fits_a_phone(visit, address):
    page = visit(address)
    page.set_viewport_size({"width": 360, "height": 700})
    drop(page, "long.txt", b"sushi " + b"x" * 500)
    expect(page.locator("#card")).to_contain_text("Japan")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("canvas").bounding_box()["width"] == 360


def test_the_openapi_page_runs_its_example_offline(visit, address):
    page = visit(address, "/docs")
    page.get_by_text("Locate one text").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"country": "NO"')


def test_predict_writes_one_file_whose_texts_stay_text(visit, model_folder, tmp_path):
    long_text = "tango steak " * 100
    (tmp_path / "posts.csv").write_text(f"body,{MARKUP}\nfjord {MARKUP},=1+1\n{long_text},\n")
    geovw("predict", model_folder, tmp_path / "posts.csv", "-o", tmp_path / "map.html", "--explain", "--keep", MARKUP)
    page = visit((tmp_path / "map.html").as_uri())
    page.locator("#rows button").first.click()
    expect(page.locator("#card blockquote")).to_have_text(f"fjord {MARKUP}")
    expect(page.locator("#card dl > *")).to_have_text(["id", "0", MARKUP, "=1+1"])
    expect(page.locator(".word").first).to_have_text("fjord")
    page.fill("#search", "TANGO")
    page.locator("#rows button").click()
    expect(page.locator("#card blockquote")).to_have_text(long_text[:CHARACTERS_SHOWN] + "…")


def test_points_on_both_sides_of_the_antimeridian_are_fitted_closely_and_can_be_picked(visit, tmp_path):
    page = visit(saved_map(tmp_path, answers_at([-17.0] * 4, [178.0, 180.0, -180.0, -178.0])))
    fitted_km, (x, y) = scale_km(page), middle(page)
    assert fitted_km <= 500
    page.mouse.move(x, y)
    expect(page.locator("#tip")).to_contain_text("and 1 other text here")
    page.mouse.down()
    page.mouse.move(x, y + 100)
    page.mouse.up()
    next_frame(page)
    expect(page.locator("#card")).to_be_hidden()
    page.mouse.click(x, y + 100)
    expect(page.locator("#rows .snippet")).to_have_text(["place 1", "place 2"])
    page.mouse.wheel(0, -500)
    page.press("canvas", "+")
    assert scale_km(page) < fitted_km
    page.click("#fit")
    assert scale_km(page) == fitted_km


def test_forty_thousand_points_are_gathered_into_marks_that_part_on_zooming(visit, tmp_path):
    random = np.random.default_rng(0)
    page = visit(saved_map(tmp_path, answers_at(random.uniform(35, 60, 40_000), random.uniform(-10, 30, 40_000))))
    expect(page.locator("#summary")).to_have_text("40,000 texts")

    def n_at_middle():
        page.mouse.click(*middle(page))
        return int(re.fullmatch(r"(\d+) texts? at this mark\.", page.inner_text("#listed"))[1])

    page.click("#zoom-out")
    n_from_afar = n_at_middle()
    page.click("#zoom-in")
    page.click("#zoom-in")
    assert n_at_middle() < n_from_afar
    page.fill("#search", "place 39999")
    expect(page.locator("#rows li")).to_have_count(1)


@pytest.mark.parametrize(("lat", "summary"), [([], "0 texts"), ([-90.0], "1 text"), ([90.0, -90.0], "2 texts")])
def test_a_map_of_nothing_or_of_the_poles_is_drawn(visit, tmp_path, lat, summary):
    page = visit(saved_map(tmp_path, answers_at(np.array(lat), np.zeros(len(lat)))))
    expect(page.locator("#summary")).to_have_text(summary)
    assert scale_km(page) > 0


def test_too_many_points_are_refused_before_the_rest_is_read():
    def batches():
        yield answers_at(np.zeros(MAX_POINTS + 1), np.zeros(MAX_POINTS + 1))
        pytest.fail("the input was read on past the limit")

    with pytest.raises(GeovwError, match=f"at most {MAX_POINTS:,} texts"):
        write_map(batches(), io.BytesIO())
