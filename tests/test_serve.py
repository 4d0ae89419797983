import asyncio
import csv
import gzip
import io
import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pandas as pd
import pytest
from fastapi.testclient import TestClient

from geovw import load
from geovw.web.app import create_app
from geovw.web.schema import Limits, OneText
from geovw.web.single import SingleTexts
from tests.world import TOWNS, command, documents, geovw, run_here

SMALL = Limits(json_mb=1, batch_texts=300, file_mb=2, file_rows=400)
JSON = {"Content-Type": "application/json"}
POSTS = pd.DataFrame({"ID": ["007", "b", "c"], "Body": ["fjord, herring", "tango; steak", "sushi à la geisha"]})


@contextmanager
def serving(folder, *options):
    """Run `geovw serve` on a free port, yield its address, and check that Ctrl-C ends it with nothing to report."""
    with subprocess.Popen(command("serve", folder, "--port", 0, *options), stderr=subprocess.PIPE, text=True) as server:
        try:
            announcement = server.stderr.readline()
            assert announcement.startswith("Serving"), announcement
            yield re.search(r"http://\S+", announcement)[0]
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)
        finally:
            server.kill()


def client_of(model):
    return TestClient(create_app(model, SMALL, ["Maps.Example"]), base_url="http://localhost")


@pytest.fixture(scope="module")
def client(model):
    with client_of(model) as opened:
        yield opened


def as_records(frame):
    return json.loads(frame.to_json(orient="records"))


def assert_refused(reply, status, cause):
    assert reply.status_code == status, reply.text
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    "options", [{}, {"top": 3, "explain": True}, {"near_km": 5}, {"within": "DE,PT"}, {"min_confidence": 0.7, "top": 2}]
)
def test_one_text_and_a_batch_get_the_answers_of_the_python_api(client, model, options):
    texts = ["fjord ferry in Bergen", "a good day", "", None, "tango " * 2000]
    expected = [{"id": str(at), **row} for at, row in enumerate(as_records(model.predict(texts, **options)))]
    assert client.post("/predict/batch", json={"texts": texts, **options}).json() == {"answers": expected, "notes": []}
    for text, answer in zip(texts, expected, strict=True):
        assert client.post("/predict", json={"text": text, "id": answer["id"], **options}).json() == answer


def test_a_batch_and_a_file_can_be_one_collection():
    world, texts = load("world"), [*["Bangor, Maine", "Augusta, Maine", "Kennebunkport", "Bar Harbor"] * 8, "Portland"]
    client = client_of(world)
    assert client.post("/predict/batch", json={"texts": texts}).json()["answers"][-1]["admin1"] == "OR"
    batch = client.post("/predict/batch", json={"texts": texts, "together": True}).json()
    assert batch["answers"][-1]["admin1"] == "ME"
    assert client.post("/predict/file?together=true&format=lines", content="\n".join(texts)).json() == batch


def test_names_are_tagged_as_by_the_python_api(client, model):
    texts, spans = ["🌧 From Bergen and Kyoto", "", "Rain in Perth"], [[(7, 13)], [], [(0, 4)]]
    expected = as_records(model.tag(texts))
    assert [name["name"] for name in expected] == ["Bergen", "Kyoto", "Perth"]
    assert client.post("/tag/batch", json={"texts": texts}).json() == {"names": expected}
    assert client.post("/tag", json={"text": texts[0]}).json() == {"names": expected[:2]}
    given = client.post("/tag/batch", json={"texts": texts, "spans": spans, "within": "NO"}).json()
    assert given == {"names": as_records(model.tag(texts, spans=spans, within="NO"))}
    assert client.post("/tag/batch", json={"texts": []}).json() == {"names": []}
    for wrong in ([3, 1], [0, 10**30]):
        assert_refused(client.post("/tag", json={"text": "Bergen", "spans": [wrong]}), 422, "row 0")


def test_texts_that_arrive_together_share_a_call_and_keep_their_own_answers(model_folder):
    model, sizes = load(model_folder), []
    answer, singles = model.answer, SingleTexts(model)
    asked = [OneText(id=name, text=town[2], top=1 + at % 2) for at, (name, town) in enumerate(TOWNS.items())]
    alone = [asyncio.run(singles.answer(each)) for each in asked]

    def counting(columns, **options):
        sizes.append(len(columns[0]))
        return answer(columns, **options)

    async def together():
        return await asyncio.gather(*map(singles.answer, asked))

    model.answer = counting
    assert asyncio.run(together()) == alone
    assert sizes == [len(TOWNS) // 2] * 2


def test_a_batch_may_be_empty_have_ids_or_end_in_half_an_emoji(client):
    assert client.post("/predict/batch", json={"texts": []}).json()["answers"] == []
    body = rb'{"texts": [{"id": 1234567890123456789, "text": "quokka surf \ud83d"}]}'
    (answer,) = client.post("/predict/batch", content=body, headers=JSON).json()["answers"]
    assert (answer["id"], answer["country"]) == ("1234567890123456789", "AU")


def test_unfamiliar_texts_get_a_note(client):
    assert "unknown to the model" in client.post("/predict/batch", json={"texts": ["xq zv"] * 30}).json()["notes"][0]


def test_a_models_fields_are_named_needed_and_used(tmp_path):
    corpus = documents(360)
    corpus.assign(text="a good day", zone=corpus.text).to_csv(tmp_path / "zones.csv", index=False)
    client = client_of(load(run_here(tmp_path, tmp_path / "zones.csv", "text", fields=["zone"]) / "model"))
    assert client.get("/health").json()["fields"] == ["zone"]
    assert_refused(client.post("/tag", json={"text": "Bergen"}), 422, "no gazetteer")
    document = {"text": "a good day", "fields": {"zone": "safari matatu"}}
    assert client.post("/predict", json=document).json()["country"] == "KE"
    assert client.post("/predict/batch", json={"texts": [document]}).json()["answers"][0]["country"] == "KE"
    assert (
        client.post("/predict/file?name=a.csv", content="Zone,text\nsafari,day\n").json()["answers"][0]["country"]
        == "KE"
    )
    assert_refused(client.post("/predict/batch", json={"texts": [document, "day"]}), 422, "texts.1.fields")
    assert_refused(client.post("/predict", json={"text": "", "fields": {"zon": ""}}), 422, "Did you mean 'zone'?")
    assert_refused(client.post("/predict/file?name=a.csv", content="text\nday\n"), 422, "a.csv: the column 'zone'")
    lacking = client.post("/predict/file?name=a.csv&field=zone=tango&keep=zone", content="text\nday\n").json()
    assert (lacking["answers"][0]["country"], lacking["answers"][0]["zone"]) == ("AR", "tango")
    assert lacking["notes"] == ["a.csv has no column 'zone', so every row got 'tango'."]
    having = client.post("/predict/file?name=a.csv&field=zone=tango", content="Zone,text\nsafari,day\n").json()
    assert (having["answers"][0]["country"], having["notes"]) == ("KE", [])


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("", '{"text": "fjord"', 400, "not JSON"),
        ("", b'{"text": "caf\xe9"}', 400, "not UTF-8"),
        pytest.param("", "[" * 100_000, 400, "nested too deeply", id="nested"),
        ("", "", 422, "must be a JSON object"),
        ("", '["fjord"]', 422, "must be a JSON object"),
        ("", "{}", 422, "text: Field required"),
        ("", '{"txt": "fjord"}', 422, "txt: this route takes no such key"),
        ("", '{"text": ["fjord"]}', 422, "text: Input should be a valid string"),
        ("", '{"text": "a", "top": 21}', 422, "top: Input should be less than or equal to 20"),
        ("", '{"text": "a", "min_confidence": NaN}', 422, "min_confidence"),
        ("", '{"text": "a", "within": "UK"}', 422, "UK is not a country's ISO code"),
        ("?top=3", '{"text": "a"}', 422, "top: this route takes no such key in its query"),
        ("/batch?within=SE", '{"texts": ["a"]}', 422, "within: this route takes no such key in its query"),
        ("/file?field=zone=a", "a", 422, "field: the model has no field 'zone'"),
        ("", '{"text": "a", "near_km": 0}', 422, "near_km: Input should be greater"),
        ("/batch", '{"texts": "fjord"}', 422, "texts: Input should be a valid list"),
        ("/batch", '{"texts": ["a", {"id": "b"}]}', 422, "texts.1.text: Field required"),
        ("/batch?output=xls", '{"texts": []}', 422, "output: Input should be 'json', 'csv'"),
        pytest.param("/batch", json.dumps({"texts": ["a"] * 301}), 413, "over the limit of 300", id="long batch"),
        pytest.param("", json.dumps({"text": "a" * 10**6}), 413, "limit of 1 MB", id="large body"),
        ("/file?name=my posts.csv", "a,b\n1,2\n", 422, "my posts.csv: no text column"),
        ("/file?name=a.csv", b"text\nok\ncaf\xe9\n", 422, "a.csv, line 3: the text is not utf-8"),
        ("/file?name=a.csv", "id,text\n1,a,b\n", 422, "a.csv, line 2: more cells"),
        ("/file?name=a.csv", "", 422, "a.csv: the file is empty"),
        ("/file?name=a.xlsx", b"PK\x03\x04xl/", 422, "a.xlsx: not a workbook"),
        ("/file?encoding=klingon", "a", 422, "'klingon' is not an encoding"),
        ("/file?geo_tags=a.sql", "a", 422, "geo_tags: this route takes no such key"),
        pytest.param("/file", "a\n" * 401, 413, "limit of 400 rows", id="long file"),
        pytest.param("/file", "a" * 2_000_001, 413, "limit of 2 MB", id="large file"),
        pytest.param("/file?name=a.gz", gzip.compress(b"a" * 3_000_000), 413, "2 MB of text", id="large unpacked"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(client, route, body, status, cause):
    assert_refused(client.post(f"/predict{route}", content=body, headers=JSON), status, cause)


def test_a_form_is_told_how_to_send_its_data(client):
    assert_refused(client.post("/predict", data={"text": "fjord"}), 415, "Content-Type: application/json")
    assert_refused(client.post("/predict/file", files={"file": ("a.txt", b"fjord")}), 422, "--data-binary")


def workbook(frame):
    file = io.BytesIO()
    frame.to_excel(file, index=False, startrow=2)
    return file.getvalue()


@pytest.mark.parametrize(
    ("query", "contents"),
    [
        ({"name": "posts.csv"}, POSTS.to_csv(index=False, sep=";", lineterminator="\r\n").encode("utf-8-sig")),
        ({"name": "posts.txt", "encoding": "utf-16"}, POSTS.to_csv(index=False, sep="\t").encode("utf-16")),
        ({"name": "../Beiträge 1.JSONL"}, POSTS.to_json(orient="records", lines=True).encode()),
        ({"name": "posts.xlsx"}, workbook(POSTS)),
        ({"name": ".."}, POSTS.to_parquet()),
        ({"name": "a.csv", "text_column": "Note"}, POSTS.rename(columns={"Body": "Note"}).to_csv(index=False)),
    ],
    ids=["csv", "unicode text", "jsonl", "xlsx", "parquet", "named column"],
)
def test_a_file_is_read_as_people_save_it(client, query, contents):
    answers = client.post("/predict/file", params={**query, "keep": "text"}, content=contents).json()["answers"]
    found = [(answer["id"], answer["text"], answer["country"]) for answer in answers]
    assert found == list(zip(POSTS.ID, POSTS.Body, ["NO", "AR", "JP"], strict=True))


def test_a_csv_download_holds_no_formula(client):
    texts = ["=1+1", " @SUM(A1)", "-E5", "-2.5e3", "fjord"]
    reply = client.post("/predict/batch?output=csv", json={"texts": texts})
    assert reply.headers["content-disposition"].startswith("attachment")
    saved = [row["text"] for row in csv.DictReader(io.StringIO(reply.text))]
    assert saved == ["'=1+1", "' @SUM(A1)", "'-E5", "-2.5e3", "fjord"]


@pytest.mark.parametrize("columns", [{"lat": [1], "lon": []}, {"lat": [1, "a"]}, {"text": ["a"]}, {"lat": [[1]]}, {}])
def test_only_a_table_of_answers_is_exported(client, columns):
    reply = client.post("/export?output=geojson", json={"columns": columns, "about": {}})
    assert_refused(reply, 422, "not a table of answers")


@pytest.mark.parametrize("output", ["csv", "xlsx", "geojson", "jsonl", "html"])
def test_rows_that_are_all_blank_and_no_rows_are_exported(client, output):
    for n_rows in (0, 2):
        columns = {"id": ["a"] * n_rows} | dict.fromkeys(["lat", "lon", "place", "confidence"], [None] * n_rows)
        assert client.post(f"/export?output={output}", json={"columns": columns, "about": {}}).status_code == 200


def test_geojson_has_longitude_first_and_no_geometry_for_a_blank_text(client):
    collection = client.post("/predict/file?output=geojson", content="kava reef\n\nkava\n").json()
    assert (collection.keys(), collection["type"]) == ({"type", "features"}, "FeatureCollection")
    suva, blank, _ = collection["features"]
    assert suva["geometry"] == {"type": "Point", "coordinates": pytest.approx(TOWNS["Suva"][1::-1], abs=0.5)}
    assert (blank["type"], blank["geometry"], blank["properties"]["id"]) == ("Feature", None, "1")


def test_only_known_names_and_addresses_reach_the_server(client):
    for host in ["localhost:8000", "127.0.0.1", "[::1]:8000", "maps.example:443"]:
        assert client.get("/health", headers={"Host": host}).status_code == 200
    for host in ["other.example", "localhost.other.example:8000", "127.0.0.1.other.example"]:
        assert_refused(client.get("/health", headers={"Host": host}), 421, "--allow-host")
    assert_refused(client.post("/predict/file", content="a", headers={"Sec-Fetch-Site": "cross-site"}), 403, "site")


@pytest.mark.parametrize("route", ["/predict/batch", "/predict/file"])
def test_single_texts_are_answered_while_many_are_under_way(model_folder, route):
    model, begun, released = load(model_folder), threading.Event(), threading.Event()
    answer = model.answer

    def held_if_many(columns, **options):
        if len(columns[0]) > 1:
            begun.set()
            assert released.wait(60), "the single text had to wait"
        return answer(columns, **options)

    model.answer = held_if_many
    body = '{"texts": ["fjord", "tango"]}' if route.endswith("batch") else "fjord\ntango\n"
    with client_of(model) as client, ThreadPoolExecutor() as pool:
        many = pool.submit(client.post, route, content=body, headers=JSON)
        assert begun.wait(60)
        assert client.post("/predict", json={"text": "fjord"}).json()["country"] == "NO"
        released.set()
        assert len(many.result().json()["answers"]) == 2


def test_the_command_serves_on_loopback_and_limits_a_chunked_body(model):
    with serving(model.folder, "--allow-host", "maps.example") as address, httpx.Client(trust_env=False) as http:
        assert address.startswith("http://127.0.0.1:")
        health = http.get(f"{address}/health", headers={"Host": "maps.example"})
        assert (health.json()["model"], health.json()["model_id"]) == ("model", model.id)
        assert health.headers["content-security-policy"] == "frame-ancestors 'none'"
        limit_mb = health.json()["limits"]["json_mb"]
        reply = http.post(f"{address}/predict", content=(b" " * 10**6 for _ in range(limit_mb + 1)), headers=JSON)
        assert reply.request.headers["transfer-encoding"] == "chunked"
        assert_refused(reply, 413, f"limit of {limit_mb} MB")
        assert http.post(f"{address}/predict", json={"text": "pretzel isar"}).json()["country"] == "DE"


def test_a_port_in_use_is_named(model_folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in geovw("serve", model_folder, "--port", port, status=1).stderr


def test_without_the_extra_serving_says_what_to_install_and_maps_still_work(model_folder, tmp_path):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['fastapi', 'starlette', 'uvicorn']));"
        "from geovw.cli import main; main()"
    )

    def without_extra(*arguments):
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False)

    refused = without_extra("serve", model_folder, "--port", "0")
    assert refused.returncode == 1
    assert refused.stderr.endswith("pip install '.[serve]'\n")
    assert without_extra("predict", model_folder, "--text", "fjord", "-o", tmp_path / "map.html").returncode == 0
    assert (tmp_path / "map.html").read_text("utf-8").startswith("<!doctype html>")
