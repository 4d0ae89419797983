import pytest

from geovw.corpus import streams
from geovw.corpus.formats.wiki_coordinates import page_point
from geovw.corpus.formats.wikitext import plain_text
from geovw.errors import GeovwError
from tests.format_samples import wiki_page, write_lines, write_wiki_pages
from tests.formats.reading import pick, read_as

COORD = "{{coord|30.25|-97.75|display=title}}"
CREATE_TABLE = [
    "CREATE TABLE `geo_tags` (",
    *(f"  `gt_{name}` int," for name in ("id", "page_id", "globe", "primary", "name", "lat", "lon")),
    "  KEY `gt_page_primary` (`gt_page_id`,`gt_primary`)",
    ");",
]
GEO_TAGS = [
    "(1,3,'earth',1,'Toy\\'s (old), town);',30.25,-97.75)",
    "(2,1,'moon',1,NULL,1.0,2.0)",
    "(3,1,'earth',0,'',1.0,2.0)",
    "(4,2,'earth',1,NULL,NULL,NULL)",
]


def test_cirrus_keeps_articles_at_their_primary_point(tmp_path):
    aside = {"coord": {"lat": 1, "lon": 2}, "globe": "earth", "primary": False}
    primary = {"coord": {"lat": 30.25, "lon": -97.75}, "globe": "earth", "primary": True}
    page = {"namespace": 0, "title": "Toyton", "text": "A town."}
    lines = [
        {"index": {"_id": "41"}},
        {"index": {"_type": "_doc", "_id": "42"}},
        page | {"coordinates": [aside, primary]},
        page | {"coordinates": [aside]},
        page | {"coordinates": [primary], "namespace": 1},
        {"version": 3},
    ]
    path = write_lines(tmp_path / "dump.json.gz", lines)
    rows, set_aside = read_as("cirrus", path)
    assert rows == [{"id": "42", "text": "A town.", "lat": 30.25, "lon": -97.75, "title": "Toyton", "line": 3}]
    assert set_aside == {
        "not geotagged": (1, False),
        "not an article": (1, False),
        "a record without a namespace": (1, True),
    }
    assert pick(read_as("cirrus", path, located_only=False)[0], "lat") == [(30.25,), (None,)]


@pytest.mark.parametrize(
    "wikitext",
    [
        "{{coord|-30.25|-97.75}}",
        "{{Coord|30.25|S|97.75|W|type:city_globe:earth}}",
        "{{ coord | 30 | 15 | S | 97 | 45 | W }}",
        "{{coord|30|14|60|S|97|45||W|region:US}}",
        "{{coord|1|2}} {{Infobox town|coordinates={{coord|30|15|S|97|45|W|display=inline,title}}}}",
        "<!-- {{coord|1|2|display=title}} --><ref>{{coord|3|4}}</ref>{{coord missing|Texas}}{{coord|−30.25|−97.75}}",
        "{{Infobox settlement|latd=30|latm=15|latNS=S|longd=97|longm=45|longs=|longEW=W}}",
        "{{Coordinate|NS=1|EW=2|text=DMS}}{{Coordinate|NS=-30.25 <!-- ca. -->|EW=97/45/0/W|type=city}}",
        "{{Infobox Ort\n| Breitengrad = 30/15//S\n| Längengrad = -97.75\n}}",
        "{{geocoordenadas|30_15_0_S_97_45_0,0_O_type:city|30° 15' S}}",
        "{{Info/Município\n| latP = S | latG = 30 | latM = 15 | latS =\n| lonP = O | lonG = 97 | lonM = 45}}",
    ],
)
def test_coordinate_templates_in_three_languages(wikitext):
    assert page_point(wikitext) == pytest.approx((-30.25, -97.75))


def test_o_is_east_in_german():
    assert page_point("{{Coordinate|NS=50.5|EW=8/30/0/O}}") == (50.5, 8.5)


@pytest.mark.parametrize(
    "wikitext",
    [
        "No templates.",
        "{{coord|display=title}}",
        "{{coord|30|15|97|45}}",
        "{{coord|30|N|97}}",
        "{{coord|1|2}} {{coord|3|4}}",
        "{{coord|1|2|type:crater_globe:moon|display=title}} {{coord|3|4}}",
        "{{Coordinate|NS=1|EW=2|globe=mars}}",
        "{{Infobox Mondkrater|Breitengrad=1|Längengrad=2}}",
    ],
)
def test_lists_other_worlds_and_incomplete_templates_give_no_point(wikitext):
    assert page_point(wikitext) is None


def test_markup_goes_and_prose_stays():
    wikitext = (
        "{{Infobox|a={{b}}|latd=30}}[[Datei:Map.png|thumb|A [[map]] of it]]\n"
        "== Life ==\n* ''Rain''<ref name=a/> on [[Star Trek: Toyton]]<ref>A <i>book</i></ref>&nbsp;"
        "and [http://maps.example/30.25,-97.75 tacos].<br/>Sun\n"
        "{| class=x\n|-\n| 30.25 || -97.75\n|}\n[[Category:Towns]][[de:Spielstadt]]"
    )
    assert plain_text(wikitext) == "Life\nRain on Star Trek: Toyton\xa0and  tacos. Sun"


@pytest.mark.parametrize("opening", ["{{", "[[", "<ref>", "<ref ", "<b "])
def test_unclosed_markup_keeps_the_text_after_it(opening):
    assert plain_text(opening * 50_000 + " rain").endswith("rain")


def test_an_endless_character_reference_is_dropped():
    assert plain_text(f"rain &#{'3' * 5000}") == "rain"


def test_xml_keeps_located_articles(tmp_path):
    pages = [
        wiki_page(42, f"A [[town]]. {COORD}", title="Toyton: a town"),
        wiki_page(43, COORD, namespace=1),
        wiki_page(44, COORD, extra='<redirect title="Toyton"/>'),
        wiki_page(45, "An idea."),
    ]
    rows, set_aside = read_as("wikipedia_xml", write_wiki_pages(tmp_path / "dump.xml", pages))
    assert rows == [{"id": "42", "text": "A town.", "lat": 30.25, "lon": -97.75, "title": "Toyton: a town", "line": 1}]
    assert set_aside == {"not an article": (2, False), "not geotagged": (1, False)}


@pytest.mark.parametrize("gap", ["", "\n"])
def test_geo_tags_replace_the_templates(tmp_path, gap):
    insert = f"INSERT INTO `geo_tags` VALUES {gap}{f',{gap}'.join(GEO_TAGS)};"
    table = write_lines(tmp_path / "geo_tags.sql.gz", [*CREATE_TABLE, insert, "/*!40000 SET (x) */;"])
    dump = write_wiki_pages(tmp_path / "dump.xml", [wiki_page(page, "Town {{coord|5|6}}") for page in range(1, 5)])
    rows, _ = read_as("wikipedia_xml", dump, geo_tags=str(table))
    assert pick(rows, "id", "lat", "lon") == [("3", 30.25, -97.75)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["text,lat,lon"], "no points"),
        (["INSERT INTO `page` VALUES (1);"], "no CREATE TABLE"),
        ([*CREATE_TABLE, f"INSERT INTO `geo_tags` VALUES {GEO_TAGS[0]},(2,"], "truncated"),
    ],
)
def test_a_bad_geo_tags_file_is_named(tmp_path, lines, cause):
    table = write_lines(tmp_path / "tags.sql", lines)
    with pytest.raises(GeovwError, match=f"tags.sql.*{cause}"):
        read_as("wikipedia_xml", write_wiki_pages(tmp_path / "dump.xml", []), geo_tags=str(table))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE mediawiki [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><mediawiki>&b;</mediawiki>', "declares entities"),
        ("<mediawiki><page><title>Toy", "line 2.*truncated"),
        ("<html></html>", "<html>.*`format`"),
        (f"<mediawiki><page>{'x' * 200_000}</page></mediawiki>", "record 1: a record is longer"),
    ],
    ids=["entities", "truncated", "other", "oversized"],
)
def test_bad_xml_is_refused(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 100_000)
    with pytest.raises(GeovwError, match=f"dump.xml.*{cause}"):
        read_as("wikipedia_xml", write_lines(tmp_path / "dump.xml", [content]))


@pytest.mark.parametrize(
    "wikitext",
    [
        "{{Bosca Sonraí Baile|ainm=X|latd=30|latm=15|latNS=S|longd=97|longm=45|longEW=W}}",
        "{{Ficha de localidad|latitud=-30.25|longitud=-97.75}} {{coord|1|2}}",
        "{{НП|lat_deg=30|lat_min=15|lat_dir=S|lon_deg=97|lon_min=45|lon_dir=W}}",
        "{{Tietolaatikko|lat_d=-30.25|long_d=-97.75}} {{Location map~|Peru|lat=1|long=2}}",
        "{{see|name=Fort|lat=1|long=2}} {{geo|-30.25|-97.75|zoom=12}}",
    ],
)
def test_an_infobox_of_any_name_gives_its_point(wikitext):
    assert page_point(wikitext) == pytest.approx((-30.25, -97.75))


@pytest.mark.parametrize(
    "wikitext",
    [
        "{{Monument row|lat=1|lon=2}} {{Monument row|lat=3|lon=4}}",
        "{{eat|name=Cafe|lat=1|long=2}}",
        "{{Cratère|latitude=1|longitude=2|globe=moon}}",
    ],
)
def test_other_templates_with_points_are_not_taken_for_an_infobox(wikitext):
    assert page_point(wikitext) is None
