"""The scorer of names, with the weights that ship."""

import numpy as np
import pytest

from geovw.errors import GeovwError
from geovw.features.alphabet import current_alphabet
from geovw.features.tokens import tokenise, tokenise_with_offsets
from geovw.geo.gazetteer import load_gazetteer
from geovw.toponyms.network import Network, logits
from geovw.toponyms.offsets import Relation
from geovw.toponyms.resolver import Resolver
from geovw.toponyms.result import reweighted


@pytest.fixture(scope="module")
def resolver():
    return Resolver.build()


@pytest.fixture(scope="module")
def places():
    return load_gazetteer().places.to_pandas()


def resolve(resolver, *texts, **options):
    return resolver.resolve(tokenise([texts], current_alphabet()), **options)


def mention_of(resolver, text, name):
    """The mentions in a text, and the number of the one that is spelled `name`."""
    tokens, offsets = tokenise_with_offsets([[text]], current_alphabet())
    found = resolver.resolve(tokens)
    runs = zip(offsets[found.first_token, 0], offsets[found.stop_token - 1, 1], strict=True)
    return found, [text[start:end] for start, end in runs].index(name)


@pytest.mark.parametrize(
    ("text", "name", "country", "admin1"),
    [
        ("Cambridge, MA 02138, USA", "Cambridge", "US", "MA"),
        ("St. Louis, Senegal", "St. Louis", "SN", None),
        ("Perth, Scotland", "Perth", "GB", "SCT"),
        ("flooding in mobile, alabama tonight", "mobile", "US", "AL"),
        ("EARTHQUAKE HITS NEW ZEALAND", "NEW ZEALAND", "NZ", None),
        ("A concert in Manchester", "Manchester", "GB", None),
        ("A concert in Florence", "Florence", "IT", None),
        ("Ft Worth TX", "Ft Worth", "US", "TX"),
        ("Tbilisi is the capital of Georgia", "Georgia", "GE", None),
        ("Atlanta is the capital of Georgia", "Georgia", "US", "GA"),
        ("Athens, Ga. - A fire broke out. Athens police are asking for help.", "Athens", "US", "GA"),
        ("#KeralaFloods", "KeralaFloods", "IN", None),
        ("Balikpapan Anchorage, Inodnesia", "Inodnesia", "ID", None),
        ("Ich wohne in Essen", "Essen", "DE", None),
        ("Вчера в Москве шёл снег", "Москве", "RU", None),
        ("昨日東京に行きました", "東京", "JP", None),
        ("서울에서 만나요", "서울에서", "KR", None),
        ("أعيش في القاهرة", "القاهرة", "EG", None),
    ],
)
def test_a_name_means_the_place_that_a_reader_would_take(resolver, places, text, name, country, admin1):
    found, mention = mention_of(resolver, text, name)
    own = found.mention == mention
    meant = places.iloc[found.place[own]]
    is_right = (meant.country == country) & ((meant.admin1 == admin1) | (admin1 is None))
    assert found.place_chance[own][is_right].sum() > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "My mobile is broken",
        "Victoria told me so",
        "Der Mann hat heute keine Zeit",
        "Hoy hace mucho calor y no quiero salir",
        "Я сегодня очень устал",
        "今天天气很好我们去公园吧",
        "صباح الخير يا أصدقاء",
        "Saya mau makan nasi goreng",
    ],
)
def test_a_text_without_a_place_has_no_likely_one(resolver, text):
    assert resolve(resolver, text).place_chance.sum() < 0.2


def test_every_large_country_is_taken_for_itself(resolver, places):
    countries = places.query("kind == 'country' and population > 1e6 and name != 'Georgia'")
    found = resolve(resolver, *(f"Prices rose again in {name}" for name in countries.name))
    document = found.document[found.mention]
    is_inside = places.country.to_numpy()[found.place] == countries.country.to_numpy()[document]
    assert countries.name[np.bincount(document, found.place_chance * is_inside, len(countries)) < 0.6].tolist() == []


@pytest.mark.parametrize(
    ("text", "relation", "km", "bearing"),
    [
        ("30 km S of Lagos", Relation.BEYOND, 30, 180),
        ("70NM East of Lagos", Relation.BEYOND, 129.64, 90),
        ("Around 5.5nm SSW of Lagos", Relation.BEYOND, 10.186, 202.5),
        ("1,200 nautical miles north-east of the port of Lagos", Relation.BEYOND, 2222.4, 45),
        ("12 miles off Lagos", Relation.OFFSHORE, 19.312, np.nan),
        ("off the coast of Lagos", Relation.OFFSHORE, np.nan, np.nan),
        ("a farm near Lagos", Relation.NEAR, np.nan, np.nan),
        ("in western Lagos", Relation.PART, np.nan, 270),
        ("We ran 5 km. Lagos was hot.", Relation.AT, np.nan, np.nan),
        ("We ran 5 km in Lagos", Relation.AT, np.nan, np.nan),
        ("It's Lagos", Relation.AT, np.nan, np.nan),
    ],
)
def test_offsets_are_read(resolver, text, relation, km, bearing):
    found, mention = mention_of(resolver, text, "Lagos")
    read = found.relation[mention], found.offset_km[mention], found.bearing_degrees[mention]
    assert read == pytest.approx((relation, km, bearing), abs=0.01, nan_ok=True)


def test_a_text_is_scored_alike_alone_and_among_others(resolver, places):
    names = places.name.sample(300, random_state=0).to_numpy().reshape(-1, 3)
    texts = ["From {} to {}, {}".format(*three) for three in names]
    alone = np.concatenate([resolve(resolver, text).place_chance for text in texts])
    assert np.array_equal(resolve(resolver, *texts).place_chance, alone)


def test_a_field_qualifies_the_text(resolver, places):
    found = resolver.resolve(tokenise([["Snow in Springfield"], ["Oregon"]], current_alphabet()))
    in_text = found.field[found.mention] == 0
    assert places.admin1[found.place[in_text][found.place_chance[in_text].argmax()]] == "OR"


def test_max_tokens_bounds_what_is_read(resolver):
    text = "We flew to Nairobi and then on to Kampala"
    assert (resolve(resolver, text).chance > 0.5).sum() == 2
    assert (resolve(resolver, text, max_tokens=5).chance > 0.5).sum() == 1


def test_a_prior_lifts_an_unlikely_namesake(resolver, places):
    found = resolve(resolver, "We drove to Paris")
    lifted = reweighted(found, np.where(places.admin1[found.place] == "TX", 12.0, 0))
    assert places.country[found.place[found.place_chance.argmax()]] == "FR"
    assert places.admin1[lifted.place[lifted.place_chance.argmax()]] == "TX"
    assert np.all(np.bincount(lifted.mention, lifted.place_chance) <= lifted.chance + 1e-6)


def test_the_users_own_place_beats_its_namesakes_unless_the_text_says_otherwise(tmp_path):
    (path := tmp_path / "own.csv").write_text("name,lat,lon\nParis,-33.5,150.5\nLondon,-33.5,150.5\n")
    resolver, lat = Resolver.build(path), load_gazetteer(path).places["lat"].to_numpy()
    for text, expected in {"We drove to Paris": -33.5, "Rain in London": -33.5, "Paris, Texas": 33.7}.items():
        found = resolve(resolver, text)
        of_first_name = found.place_chance * (found.first_token[found.mention] == found.first_token.min())
        assert lat[found.place[of_first_name.argmax()]] == pytest.approx(expected, abs=0.1)


def test_a_saved_resolver_keeps_its_own_weights(resolver, tmp_path):
    halved = Resolver(
        resolver.index, resolver.lexicon, resolver.weights._replace(output=resolver.weights.output / 2), resolver.limits
    )
    halved.write(tmp_path)
    saved, written, shipped = (resolve(each, "In Paris") for each in (Resolver.open(tmp_path), halved, resolver))
    assert np.array_equal(saved.place_chance, written.place_chance)
    assert saved.place_chance.max() != shipped.place_chance.max()


def test_weights_follow_their_features_by_name(resolver):
    weights = resolver.weights
    backwards = weights._replace(pair=weights.pair[:, ::-1], pair_features=weights.pair_features[::-1])
    assert np.array_equal(backwards.networks()[-1].pair, weights.networks()[-1].pair)
    with pytest.raises(GeovwError, match=r"moon.*Upgrade geovw"):
        weights._replace(pair_features=np.array([b"moon", *weights.pair_features[1:]])).networks()


def test_the_network_computes_its_formula():
    random = np.random.default_rng(0)
    mentions, pairs, *weights = (
        (random.normal(size=shape) * (random.random(shape) < 0.6)).astype(np.float32)
        for shape in [(3, 11), (7, 6), (11, 9), (6, 9), (9, 5), (5,)]
    )
    network, start = Network(*weights), np.array([0, 4, 4, 7])
    first = np.maximum(np.repeat(mentions, np.diff(start), axis=0) @ network.mention + pairs @ network.pair, 0)
    expected = np.maximum(first @ network.hidden, 0) @ network.output
    assert logits(network, mentions, pairs, start) == pytest.approx(expected, abs=1e-4)
