"""Every setting of a model, and the presets. The Snakefile imports this, so it must stay light."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from geovw.errors import GeovwError, did_you_mean

Auto = Literal["auto"]
Positive = Annotated[int, Field(ge=1)]
MAX_BITS = 31
Bits = Annotated[int, Field(ge=4, le=MAX_BITS)]
MAX_DEPTH = 32
MAX_METADATA_FIELDS = 31
FINEST_DEGREES = 1e-5
EVIDENCE = {
    "cells": "geovw.evidence.cells:Cells",
    "neighbours": "geovw.evidence.neighbours.similar:Neighbours",
    "towns": "geovw.evidence.towns.pick:Towns",  # What `places` was in models of format 1.
    "places": "geovw.evidence.places.named:NamedPlaces",
    "graph": "geovw.evidence.graph:MentionGraph",
}
"""The registry of the kinds of evidence. Every model has the cells. A kind may read the proposals above its own."""

Validated = TypeVar("Validated", bound=BaseModel)


def _setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class Settings(BaseModel):
    """The defaults are the `hierlr` preset."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    fields: tuple[str, ...] | None = _setting(None, "Metadata columns to learn from. Default: the corpus's `fields`.")
    optional_fields: tuple[str, ...] = _setting((), "Where no `fields` are named: use those of these that exist.")
    words: bool = _setting(True, "Learn from the words of the text. Off leaves its mentions and the fields.")
    mentions: bool = _setting(True, "Learn from @mentions.")
    bigrams: bool | Auto = _setting("auto", "Add pairs of adjacent words. `auto`: in fields that are usually short.")
    character_grams: bool | Auto = _setting(
        "auto", "Add each word's character 3- and 4-grams. `auto`: in fields that are usually short."
    )
    min_users: Positive = _setting(3, "Where a corpus has users: forget features that fewer users wrote.", le=100)

    weighting: Literal["tfidf", "counts", "binary", "mean"] = _setting(
        "tfidf", "A feature's value. `mean` is its count over the length of its field."
    )
    max_features: Positive | Literal["auto", "all"] = _setting(
        "auto", "Keep this many of a document's most informative features. `auto` shares out `feature_budget`."
    )
    feature_budget: Positive = _setting(2_000_000, "Features to keep in the whole corpus.")
    least_features: Positive = _setting(32, "A document's share of `feature_budget` is never less than this.")

    grid: Literal["kmeans", "kd", "uniform", "city"] = _setting("kmeans", "How the Earth is divided into cells.")
    size: Annotated[float, Field(gt=0)] | Auto = _setting(
        "auto", "First-level cells: degrees for `uniform`, documents for `kd` and `kmeans`."
    )
    sf: Positive = _setting(8, "Subdivision factor: each level divides `size` by this.")
    depth: Annotated[int, Field(ge=1, le=MAX_DEPTH)] | Auto = _setting("auto", "Levels of cells. 1 is a flat grid.")
    leaf_documents: Positive = _setting(20, "The size of cell at which an `auto` size or depth ends up.")
    kd_split: Literal["midpoint", "median", "max_margin"] = _setting("midpoint", "Where a k-d cell is halved.")

    method: Literal["lr", "nb", "kl", "embedding"] = _setting(
        "lr", "What ranks the cells: logistic regression, Naive Bayes, KL divergence, or a softmax over embeddings."
    )
    min_documents: Positive = _setting(1, "A parent's model leaves out features that fewer of its documents have.")
    optimizer: Literal["bfgs", "online"] = _setting("bfgs", "VW's L-BFGS, or its much quicker adaptive online rule.")
    passes: Positive = _setting(20, "Passes over the root's data.")
    sub_passes: Positive | None = _setting(None, "Passes for the other parents. Default: `passes`.")
    bits: Bits | None = _setting(None, "Fold the root's features into 2^bits weights. Default: a table that fits all.")
    sub_bits: Bits | None = _setting(None, "The same for the other parents. Default: `bits`.")
    l2: float = _setting(0.1, "L-BFGS's L2 penalty. VW's L-BFGS does not work without one.", gt=0)
    mem: Positive = _setting(5, "Past steps that L-BFGS remembers. Each costs 8 bytes a weight.")
    learning_rate: float = _setting(0.5, "The rate of the online rule, and of the method `embedding`.", gt=0)
    negatives: Positive | None = _setting(None, "Online rule: update only this many wrong cells for each document.")
    vw_arguments: str = _setting("", "Further options for VW, such as `--l1 1e-7`. See vowpal-wabbit.md.")
    keep_vw: bool = _setting(False, "Keep each parent's `.vw` file and VW model, with a key, beside the model folder.")
    dimensions: Positive = _setting(64, "The length of a word's embedding, for the method `embedding`.", le=1024)

    smoothing: float = _setting(1000, "The Dirichlet parameter m of `nb` and `kl`. Large corpora want more.", gt=0)
    prior: Literal["uniform", "documents"] = _setting("uniform", "Naive Bayes's prior over cells.")
    frequency: Literal["term", "user"] = _setting("term", "Count a word's occurrences in a cell, or its users there.")
    cutoff: float | None = _setting(
        None, "Keep this percentage of the filtered words, by information gain ratio.", gt=0, le=100
    )
    min_count: Positive = _setting(10, "With `cutoff`: drop features that occur less often.")
    also_keep: tuple[Literal["places", "hashtags", "mentions"], ...] = _setting(
        (), "With `cutoff`: kinds of feature to keep whatever their gain."
    )

    beam: Positive = _setting(6, "Cells kept at each level of the search.")
    sharpness: float = _setting(1.0, "Each parent's probabilities are raised to this power. 1 is VW's own.", gt=0)
    compact: bool = _setting(False, "Store the weights in one byte each rather than four.")
    evidence: tuple[str, ...] = _setting(
        (), "What refines the cells: similar training documents, GeoNames places, the mention graph."
    )
    geonames: str | None = _setting(
        None, "More places: a GeoNames dump such as `DE.zip`, or a CSV file of name, lat and lon. See gazetteer.md."
    )
    combine: Literal["cell", "blend", "cascade", "vote"] = _setting(
        "cell", "Answer with the best `cell`, from the `blend` of all evidence, or by one kind's `cascade` or `vote`."
    )
    tuning_documents: Positive | None = _setting(
        None, "Fit the blend and confidence on at most this many dev documents, to be quicker. All are still scored."
    )
    aim: Literal["balanced", "acc161", "mean", "median"] = _setting(
        "balanced", "The figure that the blend's choice of point favours."
    )

    @field_validator("fields", "optional_fields", "evidence", "also_keep", mode="before")
    @classmethod
    def _split_on_commas(cls, value: object) -> object:
        return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_possible(self) -> Self:
        for name in set(self.evidence) - (kinds := EVIDENCE.keys() - {"cells", "towns"}):
            raise ValueError(f"there is no evidence {name!r}. {did_you_mean(name, kinds)}")
        if self.depth != 1 and self.sf == 1:
            raise ValueError("sf 1 does not divide cells. Raise sf, or set depth to 1.")
        if self.method != "lr" and (self.depth != 1 or self.evidence):
            raise ValueError(f"method {self.method} needs a flat grid (depth 1) and takes no further evidence.")
        if self.evidence and self.combine == "cell":
            raise ValueError("evidence has no effect where combine is cell. Set combine to blend.")
        if self.aim != "balanced" and self.combine != "blend":
            raise ValueError("aim has no effect unless combine is blend.")
        if self.method in ("lr", "embedding") and self.cutoff:
            raise ValueError("cutoff belongs to the methods nb and kl.")
        is_lbfgs = self.method == "lr" and self.optimizer == "bfgs"
        if is_lbfgs and (self.negatives or min(self.passes, self.sub_passes or self.passes) < 2):
            raise ValueError("L-BFGS needs two or more passes, and takes no negatives.")
        if len(self.fields or ()) > MAX_METADATA_FIELDS:
            raise ValueError(f"a model takes at most {MAX_METADATA_FIELDS} fields.")
        if self.size != "auto" and self.grid == "city":
            raise ValueError("a city grid takes no size.")
        if self.size != "auto" and self.depth != "auto":
            finest, least = self.size / self.sf ** (self.depth - 1), FINEST_DEGREES if self.grid == "uniform" else 1
            if finest < least:
                raise ValueError(
                    f"size {self.size:g} with sf {self.sf} shrinks to {finest:.2g} at depth {self.depth}, "
                    f"below {least:g}. Raise size, or lower sf or depth."
                )
        return self

    @property
    def geonames_file(self) -> Path | None:
        return Path(self.geonames) if self.geonames else None

    def pick(self, *names: str) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(names))


_FLAT = {"sf": 1, "depth": 1}
_WORDS_ONLY = {"bigrams": False, "character_grams": False}
_COUNTING = {**_FLAT, **_WORDS_ONLY, "method": "nb", "grid": "kd", "leaf_documents": 10}
_TEXT = {
    "evidence": ["neighbours"],
    "combine": "blend",
    "compact": True,
    "passes": 12,
    "leaf_documents": 30,
    "min_documents": 2,
    "feature_budget": 1_000_000,
    "least_features": 24,
}
_PROFILE = ["user_location", "user_description", "time_zone"]

PRESETS: dict[str, dict[str, Any]] = {
    "hierlr": {},
    "text": _TEXT,
    "full": _TEXT | {"evidence": ["neighbours", "places"], "passes": 9, "leaf_documents": 40},
    "fast": {
        **_TEXT,
        **{"optimizer": "online", "passes": 1, "leaf_documents": 200},
        **{"character_grams": False, "feature_budget": 500_000, "least_features": 16, "tuning_documents": 1500},
    },
    "nb": _COUNTING,
    "kl": _COUNTING | {"method": "kl", "smoothing": 200},
    "igr": _COUNTING | {"cutoff": 90, "leaf_documents": 50},
    "flatlr": _FLAT | {"grid": "kd", "leaf_documents": 500},
    "paper": {
        **_WORDS_ONLY,
        **{"grid": "kd", "size": 1500, "sf": 12, "depth": 3, "beam": 2, "sharpness": 1},
        **{"weighting": "counts", "max_features": "all"},
        **{"bits": 26, "sub_bits": 24, "passes": 40, "sub_passes": 12, "mem": 15},
    },
    "ibm": {
        **_COUNTING,
        **{"grid": "city", "prior": "documents", "cutoff": 50, "min_count": 5},
        "also_keep": ["places", "hashtags", "mentions"],
    },
    "fujixerox": {
        **_FLAT,
        **{"grid": "city", "optional_fields": _PROFILE, "bigrams": True, "character_grams": False},
        **{"weighting": "mean", "max_features": "all"},
        **{"method": "embedding", "passes": 4, "learning_rate": 0.5},
    },
    "csiro": {
        **_TEXT,
        **{"grid": "city", "optional_fields": _PROFILE},
        **{"evidence": ["neighbours", "places", "graph"], "combine": "cascade"},
    },
}


def from_preset(preset: str, overrides: dict[str, Any], where: str = "settings") -> Settings:
    """A preset with some settings changed.

    >>> from_preset("nb", {"smoothing": 100}).method
    'nb'
    """
    if preset not in PRESETS:
        raise GeovwError(f"{where}: there is no preset {preset!r}. {did_you_mean(preset, PRESETS)}")
    return validated(Settings, PRESETS[preset] | overrides, where)


def validated(kind: type[Validated], values: dict[str, Any], where: str) -> Validated:
    """`kind(**values)`, or one plain sentence about the first thing that is wrong."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = error.errors()
    name = str(problems[0]["loc"][0]) if problems[0]["loc"] else None
    if problems[0]["type"] in ("extra_forbidden", "invalid_key"):
        raise GeovwError(f"{where}: there is no setting {name!r}. {did_you_mean(str(name), kind.model_fields)}")
    causes = [problem["msg"].removeprefix("Value error, ") for problem in problems if problem["loc"][:1] == (name,)]
    if not causes:
        raise GeovwError(f"{where}: {problems[0]['msg'].removeprefix('Value error, ')}")
    raise GeovwError(f"{where}: {name} cannot be {problems[0]['input']!r}. {'. Or: '.join(causes)}.")
