"""The map in one file, and through it all that the two pages share."""

import io
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations, product

import numpy as np
import pyarrow as pa
import pytest
from PIL import Image
from playwright.sync_api import expect

from geovw.errors import GeovwError
from geovw.maps.map_page import CHARACTERS_SHOWN, MAX_POINTS, About, write_map
from tests.pages.browsing import (
    MARKUP,
    PHONE,
    boxes,
    csv_rows,
    download,
    label,
    overlap,
    rows,
    search,
)
from tests.world import geovw

US = {"country": "US", "country_name": "United States"}
USUAL = {"place_km": 0.0, "place_kind": "town", "confidence": 0.9, "radius_km": 30.0, "text": "a text"}
SEATTLE = {"lat": 47.606, "lon": -122.332, "place": "Seattle", "admin1": "WA", "admin1_name": "Washington", **US}
PORTLAND = {"lat": 43.657, "lon": -70.259, "place": "Portland", "admin1": "ME", "admin1_name": "Maine", **US}
JOSHIMATH = {"lat": 30.555, "lon": 79.564, "place": "Joshīmath", "admin1": "39", "admin1_name": "Uttarakhand"}
JOSHIMATH |= {"country": "IN", "country_name": "India"}
INDIA = {"lat": 22.0, "lon": 79.0, "place": "India", "place_kind": "country", "country": "IN", "country_name": "India"}
BLANK = dict.fromkeys(["lat", "lon", "place_kind", "confidence", "radius_km"]) | {"text": ""}
MIXED = [SEATTLE, SEATTLE | {"confidence": 0.3}, PORTLAND, JOSHIMATH | {"confidence": 0.5}, INDIA, BLANK]


def table_of(records, usual=USUAL):
    return pa.Table.from_struct_array(pa.array([{"id": str(at), **usual, **each} for at, each in enumerate(records)]))


def scattered(lat, lon):
    names = [f"place {at}" for at in range(len(lat))]
    numbers = {"lat": lat, "lon": lon, "confidence": np.linspace(0, 1, len(lat)), "radius_km": np.full(len(lat), 30.0)}
    return pa.table({"id": names, "place": names, **numbers, "text": names})


@pytest.fixture
def show(visit, tmp_path):
    def shown(table, about=None, **options):
        with (tmp_path / "map.html").open("wb") as file:
            write_map([table], file, about)
        page = visit((tmp_path / "map.html").as_uri(), **options)
        page.wait_for_selector("body.one, body.many")
        return page

    return shown


@pytest.fixture(scope="module")
def europe():
    random = np.random.default_rng(0)
    return scattered(random.uniform(35, 60, 20_000), random.uniform(-10, 30, 20_000))


def colour_at(page, name):
    """Of the map, a little below a label."""
    box = page.locator(".label", has_text=name).first.bounding_box()
    clip = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] + 4, "width": 1, "height": 1}
    return Image.open(io.BytesIO(page.screenshot(clip=clip))).getpixel((0, 0))[:3]


def test_names_suit_the_zoom_and_cover_nothing(show):
    page = show(table_of(MIXED))
    expect(label(page, "CANADA")).to_be_visible()
    expect(label(page, "Bellevue")).to_have_count(0)
    search(page, "Seattle", "2 of 6 texts")
    expect(label(page, "Bellevue")).to_be_visible()
    expect(page.locator("#whereabouts")).to_have_text("Around Seattle, Washington, United States")
    labels, marks = boxes(page, ".label"), boxes(page, ".mark")
    assert not any(overlap(*pair) for pair in [*combinations(labels, 2), *product(labels, marks)])
    for _ in range(4):
        scale = page.inner_text(".leaflet-control-scale")
        page.click("#zoom-out")
        expect(page.locator(".leaflet-control-scale")).not_to_have_text(scale)
    expect(page.locator(".label.region").get_by_text("Oregon")).to_be_visible()


def test_search_finds_what_rows_show_and_blank_rows_can_be_listed(show):
    page = show(table_of(MIXED))
    search(page, "united states", "3 of 6 texts")
    search(page, "Joshimath", "1 of 6 texts")
    expect(page.locator("#rows .title")).to_have_text(["Joshīmath, Uttarakhand, India"])
    search(page, "", "6 texts")
    page.get_by_role("button", name="1 without an answer").click()
    expect(page.locator("#rows .title")).to_have_text(["No answer"])


def test_the_filter_moves_the_counts_their_download_and_the_shading(show):
    page = show(table_of(MIXED), About("posts.csv", options={"within": "US,IN"}))
    expect(page.locator("#state")).to_contain_text("only in United States, India")
    expect(page.locator(".mark.area, #rows i.area")).not_to_have_count(0)
    page.get_by_role("button", name="Countries").click()
    expect(page.locator("#counts tr")).to_have_text([re.compile("United States 360%"), re.compile("India 240%")])
    assert len({colour_at(page, name) for name in ("United States 3", "India 2", "RUSSIA")}) == 3
    page.fill("#least", "60")
    expect(page.locator("#counts tr")).to_have_text([re.compile("United States 2"), re.compile("India 1")])
    expect(label(page, "India 1")).to_be_visible()
    page.get_by_role("button", name="Regions").click()
    name, contents = download(page, "Download these counts")
    assert name == "posts-only-in-United-States-India-at-least-60-sure-regions.csv"
    assert [(row["admin1_name"], row["count"]) for row in csv_rows(contents)] == [
        ("Maine", "1"),
        ("", "1"),
        ("Washington", "1"),
    ]
    page.get_by_role("button", name="Washington").click()
    expect(page.locator("#summary")).to_have_text("1 of 6 texts")


def test_the_list_keeps_its_place_reaches_its_end_and_follows_the_view(show, europe):
    page = show(europe)
    page.evaluate("document.getElementById('rows').scrollTop = 120 * 50")
    before = page.locator("#row-121").bounding_box()
    page.click("#row-121")
    expect(page.locator("#card h2")).to_have_text("place 121")
    expect(page.locator("#card")).to_be_in_viewport(ratio=1)
    assert page.locator("#row-121").bounding_box() == before
    page.press("#rows", "End")
    expect(page.locator("#row-19999")).to_be_in_viewport()
    page.press("#rows", "Escape")
    page.click("#zoom-in")
    expect(page.locator("#listed")).to_have_text(re.compile(r"[\d,]{5,6} texts in view"))
    assert rows(page).count() < 30


def test_clusters_count_every_text_and_part_when_clicked(show, europe):
    page = show(europe)
    counts = [int(text or 1) for text in page.locator(".mark").all_inner_texts()]
    assert sum(counts) == 20_000
    assert min(right - left for left, _, right, _ in boxes(page, ".mark")) >= 18
    page.locator(".mark").nth(len(counts) // 2).click()
    expect(page.locator("#listed")).to_contain_text("in view")
    assert max(int(text or 1) for text in page.locator(".mark").all_inner_texts()) < max(counts) / 4


def test_points_on_both_sides_of_the_antimeridian_are_fitted_closely_and_can_be_picked(show):
    page = show(scattered([-17.0] * 4, [178.0, 180.0, 180.0, -178.0]))
    expect(page.locator(".leaflet-control-scale")).to_have_text(re.compile(r"^(50|100) km"))
    page.locator(".mark", has_text="2").hover()
    expect(page.locator(".tip")).to_contain_text("and 1 other text")
    page.locator(".mark", has_text="2").click()
    expect(page.locator("#rows .snippet")).to_have_text(["place 1", "place 2"])
    expect(page.locator("#card")).to_be_in_viewport(ratio=1)


def test_places_are_written_with_bearing_and_region_and_no_label_covers_a_pin(show):
    north = {"lat": 68.507, "lon": -147.716, "place": "Fairbanks", "place_km": 408.0, "place_kind": "point"}
    east = {
        f"{name}_2": value
        for name, value in (north | US | {"lon": -146.0, "place_km": 415.0, "confidence": 0.2}).items()
    }
    others = {f"{name}_3": value for name, value in (PORTLAND | {"confidence": 0.1}).items()}
    page = show(table_of([north | US | {"admin1_name": "Alaska", "radius_km": 600.0} | east | others]))
    expect(page.locator("#card h2")).to_have_text("408 km N of Fairbanks")
    expect(page.locator("#card")).to_contain_text("Alaska, United States")
    expect(page.locator(".alternatives li").last).to_contain_text("Portland, Maine, United States")
    expect(page.locator(".alternatives li").first).to_contain_text("415 km N of Fairbanks, in United States")
    expect(page.locator(".label.answer")).to_be_visible()
    assert not any(overlap(*pair) for pair in product(boxes(page, ".label"), boxes(page, ".leaflet-marker-pane .pin")))


def test_a_radius_over_a_pole_has_no_line_along_a_meridian(show):
    page = show(table_of([{"lat": 75.0, "lon": 20.0, "radius_km": 2500.0}]))
    pieces = [np.array(re.findall(r"-?\d+", piece), int) for piece in page.get_attribute(".rim", "d").split("M")[1:]]
    steps = np.concatenate([np.diff(piece.reshape(-1, 2), axis=0) for piece in pieces])
    assert len(steps) > 50
    assert np.abs(steps[steps[:, 0] == 0, 1]).sum() < 10


def test_kept_columns_are_never_taken_for_answers(show):
    own = {"words": "mine", "place_2": "here", "lat_2": "1", "start": "May", "suspicion": "none"}
    page = show(table_of([SEATTLE | own]), About(kept=[*own, "text"]))
    expect(page.locator("#card dt")).to_have_text(["id", *own])
    expect(page.locator(".word, .alternatives li")).to_have_count(0)
    expect(page.locator("#card")).to_contain_text("sure to within 161 km")


def test_on_a_phone_a_chosen_row_leaves_its_pin_in_sight(show, europe):
    page = show(europe, size=PHONE)
    page.click("#row-4")
    expect(page.locator("#card h2")).to_be_in_viewport(ratio=1)
    expect(page.locator("#map")).to_be_in_viewport(ratio=1)
    expect(page.locator(".pin.answer")).to_be_in_viewport(ratio=1)
    assert not overlap(*boxes(page, "#card, #map"))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_an_audit_joins_the_stated_point_to_the_predicted_one(show):
    predicted = {f"predicted_{name}": PORTLAND[name] for name in ("lat", "lon", "place", "country")}
    audit = [{"lat": 45.523, "lon": -122.676, "suspicion": share, **predicted} for share in (0.95, 0.1)]
    page = show(table_of(audit, {"error_km": 4080.0, "confidence": 0.9, "radius_km": 30.0, "text": "lobster"}))
    rows(page).first.click()
    expect(page.locator("#card h2")).to_have_text("Portland")
    expect(page.locator("#card")).to_contain_text("The text suggests Portland, United States")
    expect(page.locator(".link-line.chosen")).to_have_count(1)
    for pin in (".pin.answer", ".pin.alternative"):
        expect(page.locator(pin)).to_be_in_viewport()
    page.fill("#least", "50")
    expect(page.locator("#summary")).to_have_text("1 of 2 texts")


def test_tagged_names_are_marked_however_late_in_a_text(show):
    text = f"🌧️ Seattle {'é🌧 ' * 300}Portland{' x' * 300}"
    spans = [(place, text.index(place["place"])) for place in (SEATTLE, PORTLAND)]
    names = [place | {"name": place["place"], "start": at, "end": at + len(place["place"])} for place, at in spans]
    table = table_of(names, {"confidence": 0.9})
    page = show(table.append_column("text", pa.array([text] * 2).dictionary_encode()))
    expect(page.locator("#summary")).to_have_text("2 names")
    expect(page.locator("#rows mark")).to_have_text(["Seattle", "Portland"])
    rows(page).last.click()
    expect(page.locator("#card mark")).to_have_text("Portland")


@contextmanager
def tile_server():
    """Yields its address, and a list of the paths that it has been asked for."""
    asked, tile = [], io.BytesIO()
    Image.new("RGB", (256, 256), "green").save(tile, "png")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path.endswith(".png") else 404)
            self.end_headers()
            self.wfile.write(tile.getvalue() if self.path.endswith(".png") else b"")

        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_a_street_map_is_fetched_only_once_it_is_turned_on(show):
    with tile_server() as (address, asked):
        page = show(table_of([SEATTLE]), may_also_ask=[address])

        def turn_on(ending):
            page.click("#streets")
            expect(page.locator("dialog")).to_contain_text("learns where you look")
            page.fill("#tiles", f"{address}/{{z}}/{{x}}/{{y}}.{ending}")
            page.fill("#tiles-credit", MARKUP)
            page.get_by_role("button", name="Turn on").click()

        expect(label(page, "Bellevue")).to_be_visible()
        assert asked == []
        turn_on("png")
        expect(page.locator("#streets-credit")).to_have_text(f"Streets: {MARKUP}")
        assert re.fullmatch(r"/\d+/\d+/\d+\.png", asked[0])
        page.click("#streets")
        expect(page.locator(".leaflet-tile")).to_have_count(0)
        turn_on("gone")
        expect(page.locator("#streets-credit")).to_contain_text("sent no street map")
        expect(label(page, "Bellevue")).to_be_visible()


def test_predict_writes_one_file_whose_texts_stay_text(visit, model_folder, tmp_path):
    long_text = "tango steak " * 100
    (tmp_path / "posts.csv").write_text(f"body,{MARKUP}\nfjord {MARKUP},=1+1\n{long_text},\n")
    geovw("predict", model_folder, tmp_path / "posts.csv", "-o", tmp_path / "map.html", "--explain", "--keep", MARKUP)
    page = visit((tmp_path / "map.html").as_uri())
    rows(page).first.click()
    expect(page.locator("#card blockquote")).to_have_text(f"fjord {MARKUP}")
    expect(page.locator("#card dl > *")).to_have_text(["id", "0", MARKUP, "=1+1"])
    expect(page.locator("#source")).to_have_text("posts.csv")
    expect(page.locator(".word").first).to_have_text("fjord")
    search(page, "TANGO", "1 of 2 texts")
    rows(page).click()
    expect(page.locator("#card blockquote")).to_have_text(long_text[:CHARACTERS_SHOWN] + "…")


@pytest.mark.parametrize("lat", [[], [-90.0], [90.0, -90.0]])
def test_a_map_of_nothing_or_of_the_poles_is_drawn(show, lat):
    page = show(scattered(np.array(lat), np.zeros(len(lat))))
    expect(page.locator(".leaflet-control-scale")).to_contain_text("m")
    expect(page.locator(".leaflet-marker-pane > *")).to_have_count(len(lat))


def test_twenty_thousand_long_texts_from_all_over_take_under_ten_megabytes():
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list("etaoinshrdlucmfw"), 6)) for _ in range(30_000)])
    texts = [" ".join(row) for row in words[random.zipf(1.2, (20_000, 50)) % len(words)]]
    answers, file = (
        scattered(random.uniform(-55, 70, 20_000).round(4), random.uniform(-180, 180, 20_000).round(4)),
        io.BytesIO(),
    )
    write_map([answers.drop_columns("text").append_column("text", pa.array(texts))], file)
    assert file.tell() < 10**7


def test_too_many_points_are_refused_before_the_rest_is_read():
    def batches():
        yield scattered(np.zeros(MAX_POINTS + 1), np.zeros(MAX_POINTS + 1))
        pytest.fail("the input was read on past the limit")

    with pytest.raises(GeovwError, match=f"at most {MAX_POINTS:,} texts"):
        write_map(batches(), io.BytesIO())
