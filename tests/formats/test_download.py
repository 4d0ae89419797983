"""Downloads, against a server on loopback."""

import hashlib
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from geovw.corpus.download import DUMPS_URL_VARIABLE, download
from geovw.errors import GeovwError
from geovw.runtime.files import cache_folder

CONTENT = b"text,lat,lon\nrain,1,2\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def site(tmp_path, monkeypatch):
    requested = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requested.append(self.path)
            if self.path != "/short.csv":
                return super().do_GET()
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            return self.wfile.write(CONTENT)

        def log_message(self, *arguments):
            pass

    root, out, again, cache = (tmp_path / name for name in ("site", "out", "again", "cache"))
    for folder in (root, out, again):
        folder.mkdir()
    (root / "posts.csv").write_bytes(CONTENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("GEOVW_CACHE", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv(DUMPS_URL_VARIABLE, url)
        cache_folder.cache_clear()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(url=url, root=root, out=out, again=again, cache=cache, requested=requested)
        server.shutdown()
    cache_folder.cache_clear()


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
        ("short.csv", "cut short"),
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


@pytest.mark.parametrize(("wiki", "cause"), [("absentwiki", "no finished dump"), ("en", "wikipedia:simplewiki")])
def test_an_unknown_wiki_is_explained(site, wiki, cause):
    publish(site, "20260104", "toywiki", 1, finished=True)
    with pytest.raises(GeovwError, match=cause):
        download(f"wikipedia:{wiki}", site.out)


def test_what_the_snakefile_and_detection_import_is_light():
    code = "import sys, geovw.corpus.download, geovw.corpus.formats.special; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pooch", "requests", "pyarrow", "numpy"} & set(modules)
