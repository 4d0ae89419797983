"""Write the same documents in every input format.

A writer takes a folder and documents (dicts of id, text, lat, lon, user), and returns the paths to pass as the corpus.
Formats that need numeric ids or owners get numbers in their place, and those of tags or counts keep only the words.
"""

import csv
import io
import json
import tarfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote_plus
from xml.sax.saxutils import escape, quoteattr

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

COLUMNS = ["id", "text", "lat", "lon", "user"]


def write_lines(path: Path, lines: Iterable[str | dict], encoding: str = "utf-8") -> Path:
    """Write strings as they are and dicts as JSON, compressed as the name says."""
    with xopen(path, "wt", threads=0, encoding=encoding, newline="") as file:
        for line in lines:
            file.write((line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)) + "\n")
    return path


def _user_number(document: dict) -> int:
    return zlib.crc32(str(document["user"]).encode())


def _one_line(document: dict) -> str:
    return " ".join(document["text"].split())


def _by_split(documents: list[dict]) -> dict[str, list[dict]]:
    """80/10/10 by user, without the splits that would be empty."""
    splits: dict[str, list[dict]] = {}
    for document in documents:
        splits.setdefault({8: "dev", 9: "test"}.get(_user_number(document) % 10, "train"), []).append(document)
    return splits


def write_csv(folder: Path, documents: list[dict]) -> list[Path]:
    with (folder / "posts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *([document[key] for key in COLUMNS] for document in documents)])
    return [folder / "posts.csv"]


def write_jsonl(folder: Path, documents: list[dict]) -> list[Path]:
    return [write_lines(folder / "posts.jsonl", documents)]


def write_parquet(folder: Path, documents: list[dict]) -> list[Path]:
    pq.write_table(pa.Table.from_pylist(documents), folder / "posts.parquet", row_group_size=10_000)
    return [folder / "posts.parquet"]


def write_xlsx(folder: Path, documents: list[dict]) -> list[Path]:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("posts")
    sheet.append(COLUMNS)
    for document in documents:
        sheet.append([document[key] for key in COLUMNS])
    workbook.save(folder / "posts.xlsx")
    return [folder / "posts.xlsx"]


def write_cirrus(folder: Path, documents: list[dict]) -> list[Path]:
    lines: list[dict] = []
    for number, document in enumerate(documents, 1):
        tag = {"coord": {"lat": document["lat"], "lon": document["lon"]}, "globe": "earth", "primary": True}
        page = {"page_id": number, "namespace": 0, "title": document["id"], "text": document["text"]}
        lines += [{"index": {"_id": str(number)}}, page | {"coordinates": [tag]}]
    return [write_lines(folder / "toywiki_content-20260101-00000.json.bz2", lines)]


def wiki_page(page_id: int, wikitext: str, *, title: str = "Toyton", namespace: int = 0, extra: str = "") -> str:
    return (
        f"<page><title>{escape(title)}</title><ns>{namespace}</ns><id>{page_id}</id>{extra}"
        f"<revision><id>900</id><text>{escape(wikitext)}</text></revision></page>"
    )


def write_wiki_pages(path: Path, pages: Iterable[str]) -> Path:
    return write_lines(path, ['<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">', *pages, "</mediawiki>"])


def write_wikipedia_xml(folder: Path, documents: list[dict]) -> list[Path]:
    template = "{text}\n{{{{coord|{lat:.6f}|{lon:.6f}|display=title}}}}"
    pages = (wiki_page(number, template.format(**page), title=page["id"]) for number, page in enumerate(documents, 1))
    return [write_wiki_pages(folder / "toywiki-20260101-pages-articles.xml.bz2", pages)]


def _point(document: dict) -> dict:
    return {"type": "Point", "coordinates": [document["lon"], document["lat"]]}


def write_twitter_v1(folder: Path, documents: list[dict]) -> list[Path]:
    tweets = (
        {
            "created_at": "Tue Mar 03 10:00:00 +0000 2015",
            "id_str": str(number),
            "text": escape(document["text"]),
            "user": {"id_str": str(_user_number(document)), "screen_name": document["user"], "location": None},
            "coordinates": _point(document),
            "lang": "en",
        }
        for number, document in enumerate(documents, 1)
    )
    return [write_lines(folder / "tweets.jsonl.gz", tweets)]


def write_twitter_v2(folder: Path, documents: list[dict]) -> list[Path]:
    responses = []
    for start in range(0, len(documents), 100):
        tweets, users = [], {}
        for number, document in enumerate(documents[start : start + 100], start + 1):
            author = str(_user_number(document))
            users[author] = {"id": author, "username": document["user"]}
            geo = {"coordinates": _point(document)}
            tweets.append({"id": str(number), "author_id": author, "text": escape(document["text"]), "geo": geo})
        responses.append({"data": tweets, "includes": {"users": list(users.values())}})
    return [write_lines(folder / "responses.jsonl", responses)]


def write_yfcc(folder: Path, documents: list[dict]) -> list[Path]:
    lines = []
    for number, document in enumerate(documents, 1):
        photo = [number, f"{_user_number(document)}@N00", "toy", "2012-02-16 09:00:00.0", 1330000000, "Cam", "", ""]
        tags = ",".join(map(quote_plus, document["text"].split()))
        lines.append(
            "\t".join(map(str, [*photo, tags, "", document["lon"], document["lat"], 16, *"uuluiiss", "jpg", 0]))
        )
    return [write_lines(folder / "yfcc100m_dataset-0.bz2", lines)]


def cophir_photo(number: int, document: dict) -> bytes:
    tags = "".join(f'<tag raw={quoteattr(word)} machine_tag="0">x</tag>' for word in document["text"].split())
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<SapirMMObject><MediaUri>{number}</MediaUri><photo>'
        f'<owner nsid="{_user_number(document)}@N00"/><tags>{tags}</tags>'
        f'<location latitude="{document["lat"]}" longitude="{document["lon"]}"/></photo></SapirMMObject>'
    ).encode()


def write_cophir(folder: Path, documents: list[dict]) -> list[Path]:
    with tarfile.open(folder / "photos.tgz", "w:gz", compresslevel=1) as archive:
        for number, document in enumerate(documents, 1):
            content = cophir_photo(number, document)
            member = tarfile.TarInfo(f"photos/{number}.xml")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return [folder / "photos.tgz"]


def _textdb_row(document: dict) -> str:
    counts = Counter(document["text"].replace("%", "%25").replace(":", "%3A").split())
    entries = " ".join(f"{word}:{count}" for word, count in counts.items())
    return f"{document['id']}\t{document['user']}\t{document['lat']},{document['lon']}\t{entries}"


def write_textdb(folder: Path, documents: list[dict]) -> list[Path]:
    corpus = folder / "textdb"
    corpus.mkdir()
    for split, members in _by_split(documents).items():
        name = split.replace("train", "training")
        write_lines(corpus / f"toy-{name}.schema.txt", ["title\tuser\tcoord\tunigram-counts", f"split\t{name}"])
        write_lines(corpus / f"toy-{name}.data.txt.bz2", map(_textdb_row, members))
    return [corpus]


def write_twworld(folder: Path, documents: list[dict]) -> list[Path]:
    users = (
        {"uid": user["id"], "lat": user["lat"], "lon": user["lon"], "fea": Counter(user["text"].split())}
        for user in documents
    )
    return [write_lines(folder / "world.json", users)]


def write_user_info(folder: Path, documents: list[dict]) -> list[Path]:
    return [
        write_lines(
            folder / f"user_info.{split}.gz",
            (f"{user['id']}\t{user['lat']}\t{user['lon']}\t{_one_line(user)}" for user in members),
        )
        for split, members in _by_split(documents).items()
    ]


def write_vardial(folder: Path, documents: list[dict]) -> list[Path]:
    lines = (f"{post['lat']:.6f}\t{post['lon']:.6f}\t{_one_line(post)}" for post in documents)
    return [write_lines(folder / "smg.txt", lines)]


def write_geojson(folder: Path, documents: list[dict]) -> list[Path]:
    features = [
        {
            "type": "Feature",
            "id": document["id"],
            "geometry": _point(document),
            "properties": {"text": document["text"], "user": document["user"]},
        }
        for document in documents
    ]
    return [write_lines(folder / "posts.geojson", [{"type": "FeatureCollection", "features": features}])]


WRITERS: dict[str, Callable[[Path, list[dict]], list[Path]]] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "xlsx": write_xlsx,
    "cirrus": write_cirrus,
    "wikipedia_xml": write_wikipedia_xml,
    "twitter_v1": write_twitter_v1,
    "twitter_v2": write_twitter_v2,
    "yfcc": write_yfcc,
    "cophir": write_cophir,
    "textdb": write_textdb,
    "twworld": write_twworld,
    "user_info": write_user_info,
    "vardial": write_vardial,
    "geojson": write_geojson,
}
