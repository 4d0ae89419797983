"""Examples written from templates and the gazetteer, for what the annotated corpora lack.

They have little but American news and tweets: few countries, few qualifiers, and two languages.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import wordfreq
from faker import Faker
from scipy.spatial import KDTree

from geovw.geo.gazetteer import Gazetteer
from geovw.geo.sphere import to_vectors
from geovw.toponyms.index import Index
from geovw.toponyms.lexicon import LANGUAGES
from toponym_fitting import templates
from toponym_fitting.examples import SENTENCES, STORIES, Example, Gold

# Sentences must be many: the real corpora, mostly about small American places, teach that "Florence" is in Alabama.
N_SENTENCES, N_STORIES, N_LISTS, N_REFRAINS = 56_000, 1200, 300, 120
# An English name is one of a place with so many names, and is neither rare nor too frequent for a place of its size.
WELL_KNOWN_NAMES, LEAST_EXONYM_SHARE, EXONYM_SHARE_A_PERSON = 25, 4e-7, 3e-11
DOMINANT_TOWN_SHARE = 0.15
Piece = str | tuple[str, int]
"""Words, or a name with its place's row."""


class Writer:
    def __init__(self, gazetteer: Gazetteer, index: Index, random: np.random.Generator) -> None:
        self.places, self.names = gazetteer.places.to_pandas(), gazetteer.names.to_pandas()
        self.index, self.random, self.people = index, random, Faker(["en_US", "en_GB", "en_IN", "en_IE", "es_MX"])
        Faker.seed(0)
        self.rows = list(self.places.itertuples())
        short = self.names[self.names.form.isin(["abbreviation", "code"])]
        self.short_names = short.groupby("place").name.agg(list).to_dict()
        # How often a place is written about, roughly.
        people = self.places.population.clip(500, 3e7).where(self.places.kind != "feature", 3e3 * self.places.radius_km)
        renown = index.places["n_names"] ** 0.8 * self.places.kind.map(templates.FAME_OF_KINDS)
        self.fame = (people.clip(500) ** 0.75 * renown).to_numpy()
        self.meant = self.meant_by_bare_name()
        self.demonyms = self.names[self.names.form == "demonym"].groupby("place").name.agg(list).to_dict()
        self.of_name = self.places.groupby("name").indices
        self.exonyms = self.english_names()
        # Names that several places share teach the most, and are drawn more often whichever place they stand for.
        self.shared = self.drawer(self.fame * self.name_lift())
        self.famous, self.any_town = self.drawer(self.fame), self.drawer(self.fame**0.4 * (self.places.kind == "town"))
        self.country = self.drawer(self.fame**0.3 * (self.places.kind == "country"))
        self.namesake = self.drawer(self.fame**0.2 * (self.places.kind == "town") * self.speaks("en"))
        self.given_name = self.person_drawer(self.people.first_name)
        self.surname = self.person_drawer(self.people.last_name)

    def english_names(self) -> dict[int, list[str]]:
        """The other names that English has for well-known towns, such as Lucerne."""
        frequency = pd.Series(wordfreq.get_frequency_dict("en"))
        names = self.names[(self.names.form == "alternate") & (self.names.name.str.len() > 4)]
        names = names[self.index.places["n_names"][names.place] >= WELL_KNOWN_NAMES]
        share = frequency.reindex(names.name.str.lower()).to_numpy()
        most = self.places.population.to_numpy()[names.place] * EXONYM_SHARE_A_PERSON
        return names[(share > LEAST_EXONYM_SHARE) & (share < most)].groupby("place").name.agg(list).to_dict()

    def meant_by_bare_name(self) -> dict[int, int]:
        """For an area that is called after a town which dominates it, such as Lagos State, that town."""
        places = self.places.reset_index(names="row")
        areas, towns = places[places.kind.isin(["district", "region"])], places[places.kind == "town"]
        pairs = areas.merge(towns, on=["name", "country"], suffixes=("", "_of_town")).sort_values("population_of_town")
        pairs = pairs[pairs.population_of_town > DOMINANT_TOWN_SHARE * pairs.population]
        return dict(zip(pairs.row, pairs.row_of_town, strict=True))

    def name_lift(self) -> np.ndarray:
        """For each place, a factor that evens out the fame of names with namesakes, and is 0 for the rest."""
        of_name = pd.Series(self.fame).groupby(self.places.name)
        return (of_name.transform("sum") ** -0.6 * (of_name.transform("size") > 1)).to_numpy()

    def person_drawer(self, usual: Callable[[], str]) -> Callable[[float], str]:
        """Draws a person's name, which with a given chance is one that a well-known place has too."""
        fame = pd.Series(self.fame).groupby(self.places.name).max()
        shared = fame.reindex(sorted({usual() for _ in range(20_000)})).dropna()
        draw = self.drawer(shared.to_numpy() ** 0.6)
        return lambda chance: shared.index[draw()] if self.random.random() < chance else usual()

    def drawer(self, weights: np.ndarray) -> Callable[[], int]:
        total = np.cumsum(np.asarray(weights, float))
        return lambda: int(total.searchsorted(self.random.random() * total[-1]))

    def pick(self, options: list):
        return options[self.random.integers(len(options))]

    def example(self, corpus: str, pieces: list[Piece]) -> Example:
        text, names = "", []
        for piece in pieces:
            if isinstance(piece, tuple):
                piece, row = piece[0], self.rows[piece[1]]
                names.append(Gold(len(text), len(text) + len(piece), row.lat, row.lon, row.geonameid))
            text += piece
        return Example(corpus, text, names)

    def qualified(self, place: int) -> list[Piece]:
        """A place's name, followed by its region, its country or both."""
        row = self.rows[place]
        areas = self.pick([[row.region_place], [row.country_place], [row.region_place, row.country_place]])
        pieces, between = [(row.name, place)], self.pick([", "] * 6 + [" ", " in ", " - "])
        for area in areas:
            if area >= 0 and area != place:
                is_short = area in self.short_names and self.random.random() < (
                    0.5 if area == row.region_place else 0.15
                )
                pieces += [between, (self.pick(self.short_names[area]) if is_short else self.rows[area].name, area)]
        return pieces

    def place_phrase(self) -> list[Piece]:
        draw = self.random.random()
        if draw < 0.25:
            return self.qualified(self.any_town())
        place = self.country() if draw < 0.4 else self.shared() if draw < 0.7 else self.famous()
        place = self.meant.get(place, place)
        name = self.rows[place].name
        if place in self.exonyms and self.random.random() < 0.25:
            name = self.pick(self.exonyms[place])
        if draw > 0.96 and len(name) > 6:
            cut = self.random.integers(2, len(name) - 1)
            name = name[:cut] + self.pick(["", name[cut] * 2, "e", "a"]) + name[cut + 1 :]
        return [(name, place)]

    def filled(self, template: str, place_phrase: Callable[[], list[Piece]]) -> list[Piece]:
        fillers: dict[str, Callable[[], list[Piece]]] = {
            "{place}": place_phrase,
            "{places}": lambda: self.series(place_phrase),
            "{persons}": lambda: self.series(lambda: [self.given_name(0.15)]),
            "{person}": lambda: [f"{self.given_name(0.25)}{self.pick([' '] * 9 + [' J. '])}{self.surname(0.4)}"],
            "{given}": lambda: [self.given_name(0.08)],
            "{surname}": lambda: [self.surname(0.05)],
            "{people}": self.demonym,
            "{namesakes}": self.namesakes,
            "{tag}": lambda: [self.hashtag()],
            "{number}": lambda: [str(self.random.integers(2, 99))],
        }
        return [
            piece
            for part in re.split(r"(\{\w+\})", template)
            for piece in fillers.get(part, lambda part=part: [part])()
        ]

    def series(self, item: Callable[[], list[Piece]]) -> list[Piece]:
        """Such as "A and B", or "A, B or C"."""
        joins = [", "] * self.pick([0, 0, 0, 1, 1, 2, 3]) + [self.pick(templates.LAST_JOINS)]
        return [*item(), *(piece for join in joins for piece in [join, *item()])]

    def namesakes(self) -> list[Piece]:
        """Two places of one name, each with its qualifier."""
        first = self.shared()
        second = self.pick(self.of_name[self.rows[first].name])
        between = self.pick([" and ", " to ", ", not ", " or ", "; ", " is far from "])
        return [*self.qualified(second), between, *self.qualified(first)]

    def demonym(self) -> list[Piece]:
        place = self.country()
        return [(self.pick(self.demonyms[place]), place)] if place in self.demonyms else ["local"]

    def hashtag(self) -> Piece:
        place = self.famous()
        return "#" + self.pick(templates.HASHTAGS).format(re.sub(r"\W", "", self.rows[place].name)), place

    def sentences(self) -> Iterator[Example]:
        for _ in range(N_SENTENCES):
            template = self.pick(templates.WITH_PLACES if self.random.random() < 0.7 else templates.WITHOUT_PLACES)
            yield self.example(SENTENCES, self.filled(template, self.place_phrase))

    def lists(self) -> Iterator[Example]:
        """Places one after another, as in an itinerary or a table, some of them many times over."""
        for _ in range(N_LISTS):
            between, length = (
                self.pick([", ", ", ", ", ", "\n", "; ", " - "]),
                self.pick([2, 3, 3, 4, 4, 6, 10, 30, 100]),
            )
            names = [self.place_phrase() for _ in range(min(length, self.pick([3, 100, 100])))]
            pieces = [piece for number in range(length) for piece in [between, *names[number % len(names)]]]
            yield self.example(STORIES, pieces[1:])

    def refrains(self) -> Iterator[Example]:
        """Long texts that name the same one or two places again and again, as a book or a log does."""
        for _ in range(N_REFRAINS):
            names = [[(self.rows[place].name, place)] for place in (self.famous(), self.famous())]
            pool = [self.pick(templates.WITH_PLACES) for _ in range(3)] + [self.pick(templates.WITHOUT_PLACES)]
            story = " ".join(self.pick(pool).rstrip(".") + "." for _ in range(self.pick([10, 40, 120])))
            yield self.example(STORIES, self.filled(re.sub("{tag}|{namesakes}", "", story), partial(self.pick, names)))

    def stories(self) -> Iterator[Example]:
        """Several sentences about places that lie near each other, and now and then a famous one."""
        vectors = to_vectors(self.places[["lat", "lon"]].to_numpy())
        tree, in_english = KDTree(vectors), self.speaks("en")
        centre = self.drawer((self.places.kind == "town") * (1 + 4 * in_english))
        for _ in range(N_STORIES):
            home = centre()
            near = tree.query(vectors[home], self.pick([15, 60, 300]))[1]
            local = self.drawer(self.fame[near] ** 0.3)

            def phrase(home: int = home, near: np.ndarray = near, local: Callable[[], int] = local) -> list[Piece]:
                draw, region = self.random.random(), self.rows[home].region_place
                place = self.famous() if draw < 0.12 else region if draw < 0.2 and region >= 0 else near[local()]
                if draw > 0.75:
                    return self.qualified(place) if draw > 0.9 else [(self.unlisted_name(place), place)]
                return [(self.rows[place].name, place)]

            pool = templates.WITH_PLACES + templates.WITHOUT_PLACES
            story = " ".join(self.pick(pool).rstrip(".") + "." for _ in range(self.random.integers(3, 12)))
            yield self.example(STORIES, self.filled(re.sub("{tag}|{namesakes}", "", story), phrase))

    def unlisted_name(self, place: int) -> str:
        """The name of something too small for the gazetteer, which is called after a place far off, or this one."""
        namesake = self.pick([self.rows[self.namesake()].name] * 3 + [self.surname(0), self.rows[place].name])
        return self.pick(templates.SMALL_PLACES).format(namesake)

    def speaks(self, language: str) -> np.ndarray:
        return self.index.languages[self.index.places["tongue"]]["all"] >> LANGUAGES.index(language) & 1
