"""What a user's GeoNames dump or CSV file adds to the gazetteer."""

import zipfile

import pyarrow as pa
import pytest

from geovw.errors import GeovwError
from geovw.geo import geonames
from geovw.geo.gazetteer import load_gazetteer
from geovw.geo.own_places import read_own_places

AUSTIN, TRAVIS_COUNTY = 4671654, 4737316


def line(geonameid, name, alternates, lat, lon, feature, codes, population=""):
    country, admin1, admin2 = codes.split(".")
    cells = [geonameid, name, name, alternates, lat, lon, *feature.split("."), country, "", admin1, admin2, "", ""]
    return "\t".join(map(str, [*cells, population, "", 150, "Etc/UTC", "2020-01-01"])) + "\n"


DUMP = (
    line(90_000_001, '"Tóyton', "Toy,Toytown,twytwn,TOY", -22.5, 17.1, "P.PPL", "NA.21.007", 120_000)
    + line(90_000_002, "Toy Peak", "", 30.3, -97.8, "T.MT", "US.TX.453")
    + line(AUSTIN, "Austin", "Bat City", 30.25, -97.75, "P.PPLA", "US.TX.453", 1_000_001)
    + line(TRAVIS_COUNTY, "Travis County", "Travis", 30.33, -97.78, "A.ADM2", "US.TX.453")
    + line(90_000_003, "Null", "", -22.7, 17.3, "A.ADM2", "NA.21.007")
)


def write(path, text):
    path.write_text(text, "utf-8", newline="")
    return path


def test_a_dump_adds_every_class_and_updates_what_is_known(tmp_path, monkeypatch):
    monkeypatch.setattr(geonames, "_BLOCK_BYTES", 120)
    places, names = (table.to_pandas() for table in load_gazetteer(write(tmp_path / "dump.txt", DUMP)))
    assert len(places) == len(load_gazetteer().places) + 3
    row = {geonameid: places[places.geonameid == geonameid].squeeze() for geonameid in (90_000_001, 90_000_002, AUSTIN)}
    town, peak, austin = row.values()

    def names_of(place):
        return set(names[names.place == place][["name", "form"]].itertuples(index=False, name=None))

    assert names_of(town.name) == {('"Tóyton', "main"), ("Toy", "alternate"), ("Toytown", "alternate"), ("TOY", "code")}
    assert places["name"][[town.district_place, town.country_place]].tolist() == ["Null", "Namibia"]
    assert (peak.kind, peak.feature_type, peak.district_place) == ("feature", "peak", austin.district_place)
    assert (austin.lat, austin.population) == (30.25, 1_000_001)
    assert {("Bat City", "alternate"), ("Остин", "alternate")} < names_of(austin.name)
    assert [form for name, form in names_of(austin.district_place) if name == "Travis"] == ["shortened"]


def test_a_dump_is_read_plain_zipped_or_as_windows_saves_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "NA.zip", "w") as archive:
        archive.writestr("readme.txt", "About this dump. " * 100)
        archive.writestr("NA.txt", DUMP)
    windows = write(tmp_path / "NA.csv", "\ufeff" + DUMP.replace("\n", "\r\n"))
    plain = pa.concat_tables(geonames.read_dump(write(tmp_path / "NA.txt", DUMP)))
    assert plain["kind"].to_pylist() == ["town", "feature", "town", "district", "district"]
    for path in (tmp_path / "NA.zip", windows):
        assert geonames.is_dump(path) and pa.concat_tables(geonames.read_dump(path)) == plain


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", DUMP + "7\ttoo\tshort\n", "not a GeoNames dump of 19"),
        ("a.txt", DUMP + line(7, "Far", "", 91, 0, "P.PPL", ".."), "row 6: the coordinates"),
        ("a.txt", DUMP + line(7, "Nowhere", "", "", "", "P.PPL", ".."), "row 6: the coordinates"),
        ("a.zip", DUMP, "not a GeoNames dump"),
    ],
)
def test_a_bad_dump_is_refused(tmp_path, name, content, message):
    with pytest.raises(GeovwError, match=f"{name}.*{message}"):
        list(geonames.read_dump(write(tmp_path / name, content)))


def test_own_places_join_the_gazetteer_in_their_regions(tmp_path):
    path = write(tmp_path / "sites.csv", "name,lat,lon\nHome Farm,48.86,-113.44\nBuoy 7,30,-40\n")
    places = load_gazetteer(path).places
    farm, buoy = places[-2:].to_pylist()
    assert (farm["name"], farm["feature_type"], farm["country"], farm["admin1"]) == ("Home Farm", "own", "US", "MT")
    assert places["name"][farm["region_place"]].as_py() == "Montana"
    assert (buoy["country"], buoy["country_place"]) == ("", -1)


def test_own_places_are_read_as_a_spreadsheet_saves_them(tmp_path):
    saved = '\ufeffNote, Longitude ,Name,Latitude,radius_km\r\n"a\nb",17.1,NA, -22.5,\r\n,,,,\r\n\r\n,2,007,+48,30\r\n'
    places = read_own_places(write(tmp_path / "sites.csv", saved)).select(["name", "lat", "country", "radius_km"])
    assert [tuple(row.values()) for row in places.to_pylist()] == [("NA", -22.5, "NA", 1), ("007", 48, "FR", 30)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name;lat;lon\nA;1;2\n", "comma-separated columns name, lat and lon"),
        ("name,lat,lon\n", "no place below the header"),
        ("", "Empty CSV"),
        ('name,lat,lon\nA,1,2\n\nB,"48,5",2\n', "row 4: lat is '48,5'"),
        ("name,lat,lon\nA,120,30\n", "row 2: lat is '120', not a number from -90 to 90"),
        ("name,lat,lon\nA,1,\n", "row 2: lon is ''"),
        ("name,lat,lon\n,1,2\n", "row 2: the place has no name"),
    ],
)
def test_a_bad_list_of_places_is_refused(tmp_path, content, message):
    with pytest.raises(GeovwError, match=f"sites.csv.*{message}"):
        read_own_places(write(tmp_path / "sites.csv", content))


def test_a_missing_file_is_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(GeovwError, match=f"{path.name}: there is no such file"):
            load_gazetteer(path)
