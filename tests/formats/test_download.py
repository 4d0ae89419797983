"""Downloads, against a server on loopback."""

import hashlib
import shutil
import stat
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import geovw
from geovw.corpus import transfer
from geovw.corpus.download import DUMPS_URL_VARIABLE, download, dumps_among, fetch
from geovw.errors import GeovwError
from geovw.runtime.files import cache_folder
from tests.format_samples import write_cirrus
from tests.world import documents

CONTENT = b"text,lat,lon\nrain,1,2\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
LARGE = b"".join(b"%9d\n" % number for number in range(200_000))


class Handler(SimpleHTTPRequestHandler):
    """Serves ranges of files. Each request for a file first takes one of the site's `faults`, if any is left."""

    def do_GET(self):
        site, path = self.server.site, Path(self.translate_path(self.path))
        site.requested.append(SimpleNamespace(path=self.path, headers=self.headers))
        if site.is_down:
            return self.send_error(503)
        if not path.is_file():
            return super().do_GET()
        fault = site.faults.pop(0) if site.faults else {}
        body, status, headers = path.read_bytes(), 200, {}
        if site.has_etags:
            headers["ETag"] = hashlib.sha256(body).hexdigest()
        if "status" in fault:
            body, status, headers = fault.get("text", b""), fault["status"], fault.get("headers", {})
        elif "Range" in self.headers and site.has_ranges:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            body, status = body[start:], 206 if start < len(body) else 416
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        site.n_bytes_sent += len(body := body[: fault.get("cut_after")])
        return self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    usual_cache = cache_folder()
    root, out, again, cache = (tmp_path / name for name in ("site", "out", "again", "cache"))
    for folder in (root, out, again):
        folder.mkdir()
    (root / "posts.csv").write_bytes(CONTENT)
    (root / "large.csv").write_bytes(LARGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.site = SimpleNamespace(url=url, root=root, out=out, again=again, cache=cache, n_bytes_sent=0)
        server.site.usual_cache = usual_cache
        vars(server.site).update(requested=[], faults=[], pauses_s=[], is_down=False, has_ranges=True, has_etags=True)
        monkeypatch.setenv("GEOVW_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv(DUMPS_URL_VARIABLE, url)
        monkeypatch.delenv(transfer.CONTACT_VARIABLE, raising=False)
        monkeypatch.setattr(transfer, "time", SimpleNamespace(sleep=server.site.pauses_s.append))
        cache_folder.cache_clear()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.site
        server.shutdown()
    cache_folder.cache_clear()


def contents(folder):
    return [file.read_bytes() for file in sorted(folder.iterdir())]


def break_off(site, source):
    """A run that gets half of a large file and then gives up."""
    site.faults += [{"cut_after": len(LARGE) // 2}, *[{"cut_after": 0}] * len(transfer.PAUSES_S)]
    with pytest.raises(GeovwError, match="cut short"):
        download(source, site.out)
    assert not contents(site.out)


def publish(site, date, wiki, shards, *, finished):
    folder = site.root / "other/cirrus_search_index" / date / f"index_name={wiki}_content"
    folder.mkdir(parents=True)
    for shard in range(shards):
        (folder / f"{wiki}_content-{date}-{shard:05}.json.bz2").write_text(f"{date} {shard}")
    if finished:
        (folder / "_SUCCESS").touch()


@pytest.mark.parametrize("suffix", ["", "?download=1", f"#sha256={SHA256.upper()}"])
def test_a_url_keeps_its_name_and_is_fetched_once(site, suffix):
    for out in (site.out, site.again):
        download(f"{site.url}/posts.csv{suffix}", out)
        assert {file.name: file.read_bytes() for file in out.iterdir()} == {"posts.csv": CONTENT}
    assert len(site.requested) == 1


def test_a_damaged_cached_copy_is_fetched_again(site):
    download(f"{site.url}/posts.csv#sha256={SHA256}", site.out)
    (site.out / "posts.csv").write_text("damaged")
    download(f"{site.url}/posts.csv#sha256={SHA256}", site.again)
    assert (site.again / "posts.csv").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (f"posts.csv#sha256={'0' * 64}", "SHA-256 is not 000"),
        ("posts.csv#sha256=abc", "64 hexadecimal digits"),
        ("absent.csv", "404"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(site, path, cause):
    with pytest.raises(GeovwError, match=f"{site.url}.*{cause}"):
        download(f"{site.url}/{path}", site.out)
    assert not [*site.out.iterdir(), *(file for file in site.cache.rglob("*") if file.is_file())]


def test_a_wiki_gets_every_shard_of_its_latest_finished_dump(site):
    publish(site, "20260104", "toywiki", 1, finished=True)
    publish(site, "20260111", "toywiki", 2, finished=True)
    publish(site, "20260118", "toywiki", 1, finished=False)
    publish(site, "20260125", "otherwiki", 1, finished=True)
    download("wikipedia:toywiki", site.out)
    assert [file.read_text() for file in sorted(site.out.iterdir())] == ["20260111 0", "20260111 1"]


@pytest.mark.parametrize(
    ("wiki", "cause"),
    [
        ("absentwiki", "no finished dump"),
        ("en", "wikipedia:simplewiki"),
        ("toywiki@20250101", "its dates: 20260104"),
        ("toywiki@january", "a dump's date"),
    ],
)
def test_an_unknown_wiki_is_explained(site, wiki, cause):
    publish(site, "20260104", "toywiki", 1, finished=True)
    with pytest.raises(GeovwError, match=cause):
        download(f"wikipedia:{wiki}", site.out)


def test_a_busy_server_is_waited_for_as_it_asks(site):
    site.faults += [{"status": 429, "headers": {"Retry-After": "42"}}, {"status": 503}]
    download(f"{site.url}/posts.csv", site.out)
    assert (contents(site.out), site.pauses_s) == ([CONTENT], [42, transfer.PAUSES_S[1]])


def test_a_server_that_asks_for_hours_is_not_waited_for(site):
    site.faults.append({"status": 429, "headers": {"Retry-After": "7200"}})
    with pytest.raises(GeovwError, match=r"429.*7,200 s"):
        fetch(f"{site.url}/posts.csv")
    assert not site.pauses_s


@pytest.mark.parametrize("has_etags", [True, False])
def test_any_number_of_cut_connections_are_resumed(site, has_etags):
    site.has_etags = has_etags
    site.faults += [{"cut_after": 2**17}] * 12
    download(f"{site.url}/large.csv", site.out)
    assert (contents(site.out), site.n_bytes_sent) == ([LARGE], len(LARGE))


def test_a_server_without_ranges_is_asked_for_the_whole_file_again(site):
    site.has_ranges = False
    site.faults.append({"cut_after": 2**17})
    download(f"{site.url}/large.csv", site.out)
    assert contents(site.out) == [LARGE]


def test_the_next_run_goes_on_where_the_last_stopped(site):
    break_off(site, f"{site.url}/large.csv")
    download(f"{site.url}/large.csv", site.out)
    assert contents(site.out) == [LARGE]
    assert site.n_bytes_sent < 1.1 * len(LARGE)


@pytest.mark.parametrize("has_etags", [True, False])
@pytest.mark.parametrize("changed", [LARGE[::-1], CONTENT], ids=["as long", "shorter"])
def test_two_versions_of_a_file_are_never_mixed(site, has_etags, changed):
    site.has_etags = has_etags
    break_off(site, f"{site.url}/large.csv")
    (site.root / "large.csv").write_bytes(changed)
    download(f"{site.url}/large.csv", site.out)
    assert contents(site.out) == [changed]


def test_size_and_progress_are_shown_unless_quiet(site, capsys):
    publish(site, "20260104", "toywiki", 2, finished=True)
    fetch(f"{site.url}/posts.csv", quiet=True)
    assert not capsys.readouterr().err
    fetch(f"{site.url}/large.csv")
    assert "2.00M/2.00M" in capsys.readouterr().err
    fetch("wikipedia:toywiki")
    assert "2 files to download, 20.0B in all" in capsys.readouterr().err


@pytest.mark.parametrize("source", ["{}/posts.csv", "wikipedia:toywiki"])
def test_what_will_not_fit_is_refused_before_any_of_it_is_saved(site, monkeypatch, source):
    publish(site, "20260104", "toywiki", 2, finished=True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=100, free=15))
    with pytest.raises(GeovwError, match=f"needs 2[02].0B, but {site.cache} has 15.0B free"):
        fetch(source.format(site.url))
    assert not [path for path in site.cache.rglob("*") if path.is_file() and path.suffix != ".json"]


def test_a_cached_dump_is_kept_to_until_another_is_asked_for(site):
    publish(site, "20260104", "toywiki", 2, finished=True)
    assert fetch("wikipedia:toywiki") == "wikipedia:toywiki@20260104"
    publish(site, "20260111", "toywiki", 1, finished=True)
    site.is_down, site.requested = True, []
    assert download("wikipedia:toywiki", site.out) == fetch("wikipedia:toywiki@2026-01-04")
    assert dumps_among(file.name for file in site.out.iterdir()) == ["wikipedia:toywiki@20260104"]
    assert not site.requested
    site.is_down = False
    assert fetch("wikipedia:toywiki@latest") == "wikipedia:toywiki@20260111"
    download("wikipedia:toywiki@20260104", site.again)
    assert contents(site.again) == [b"20260104 0", b"20260104 1"]


def test_training_shows_the_download_and_records_the_dump(site, tmp_path, capsys):
    site.cache.mkdir()
    for compiled in site.usual_cache.iterdir():
        if compiled.name != "downloads":
            (site.cache / compiled.name).symlink_to(compiled)
    publish(site, "20260101", "toywiki", 1, finished=True)
    write_cirrus(next(site.root.rglob("index_name=*")), documents(240).to_dict("records"))
    model = geovw.train("wikipedia:toywiki", tmp_path / "model", preset="nb")
    assert "toywiki_content-20260101-00000.json.bz2: 100%" in capsys.readouterr().err
    assert model.manifest["dumps"] == ["wikipedia:toywiki@20260101"]


def test_a_begun_dump_is_finished_although_a_newer_one_has_appeared(site):
    publish(site, "20260104", "toywiki", 1, finished=True)
    next(site.root.rglob("*.bz2")).write_bytes(LARGE)
    site.has_etags = False
    break_off(site, "wikipedia:toywiki")
    publish(site, "20260111", "toywiki", 1, finished=True)
    assert download("wikipedia:toywiki", site.out) == "wikipedia:toywiki@20260104"
    assert contents(site.out) == [LARGE]
    assert site.n_bytes_sent < 1.1 * len(LARGE)


def test_a_refusal_is_quoted_and_a_contact_can_be_given(site, monkeypatch):
    page = b"<head><title>x</title></head><p>Please set a\n<b>user-agent</b>\x1b</p>"
    site.faults.append({"status": 403, "text": page})
    with pytest.raises(GeovwError, match=r'403.*"Please set a user-agent ?".*GEOVW_CONTACT'):
        fetch(f"{site.url}/posts.csv")
    monkeypatch.setenv(transfer.CONTACT_VARIABLE, "me@example.org")
    fetch(f"{site.url}/posts.csv")
    assert site.requested[-1].headers["User-Agent"].endswith("(me@example.org)")


def test_a_download_has_the_mode_of_any_new_file(site):
    download(f"{site.url}/posts.csv", site.out)
    assert stat.S_IMODE((site.out / "posts.csv").stat().st_mode) == stat.S_IMODE(
        (site.root / "posts.csv").stat().st_mode
    )


def test_what_the_snakefile_imports_is_light():
    code = "import sys, geovw.corpus.download; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"requests", "pyarrow", "numpy"} & set(modules)
