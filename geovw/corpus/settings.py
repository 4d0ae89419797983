"""How a corpus is read, prepared and split. The Snakefile imports this, so it must stay light."""

import codecs
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


def setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default=default, description=description, **limits)


class CorpusSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: str = setting("auto", "The reader to use. `auto` goes by the file's name and first bytes.")
    encoding: str = setting("utf-8", "The encoding of text files, such as `cp1252` or `utf-16`.")
    sheet: str | None = setting(None, "The sheet of a workbook to read. Default: the only one that fits.")
    geo_tags: str | None = setting(
        None, "The wiki's `geo_tags.sql.gz`, for the points of an XML dump. Default: its templates."
    )

    text_column: str | None = setting(None, "The column of text. Default: `text`, `content`, `body`, ...")
    lat_column: str | None = setting(None, "The column of latitudes. Default: `lat` or `latitude`.")
    lon_column: str | None = setting(None, "The column of longitudes. Default: `lon`, `lng`, `long` or `longitude`.")
    point_column: str | None = setting(
        None,
        "The column of whole points, as `POINT (11.5 48.1)` or `48.1, 11.5`. Default: any that has them.",
    )
    point_order: Literal["lat,lon", "lon,lat"] | None = setting(
        None, "Which comes first in a point written as two numbers. Default: the order that puts the points near towns."
    )
    uncertainty_column: str | None = setting(
        None, "The column that says how far off each point may be, in metres. Default: `coordinateUncertaintyInMeters`."
    )
    id_column: str | None = setting(None, "The column of ids. Default: `id`, `doc_id`, `tweet_id`, ...")
    user_column: str | None = setting(
        None,
        "The column of authors, who are protected and kept within one split. Default: found by its name.",
    )
    personal: bool | None = setting(
        None, "Protect the people who wrote the texts. Default: if the corpus has authors, or its texts are posts."
    )
    split_column: str | None = setting(None, "The column that says `train`, `dev` or `test`. Default: `split`.")
    date_column: str | None = setting(None, "The column of dates. Default: `date`, `created_at`, ...")
    date_format: str | None = setting(None, "A `strptime` pattern such as `%d/%m/%Y`, for dates that are not ISO 8601.")
    max_bad_share: float = setting(
        0.2, "The run stops if a greater share of the rows is faulty, and more than one is.", ge=0, le=1
    )

    split_by: Literal["hash", "date"] = setting(
        "hash", "How missing splits are derived: by a stable `hash`, or the newest rows by `date`."
    )
    holdout_max: int = setting(10_000, "The most documents in a derived dev or test split.", ge=1)
    folds: int | None = setting(None, "Ignore given splits, and divide the corpus into this many folds.", ge=2)
    fold: int = setting(0, "The one of the `folds`, counted from 0, that is the test split.", ge=0)

    labels: tuple[str, ...] = setting(
        (), "WNUT 2016 label files, joined to the documents by id. Unlabelled documents are set aside."
    )
    label_keys: tuple[str, ...] = setting((), "Other names for the keys of label files, each like `user_city=home`.")
    cities: str | None = setting(None, "Label each document with a city: `geonames`, or the path of Han's city table.")
    level: Literal["document", "user", "tweet"] = setting(
        "document",
        "`document` takes rows as they are; `user` joins each user's posts into one document; `tweet` "
        "keeps one post of each user, as WNUT 2016 does.",
    )
    user_point: Literal["earliest", "city"] = setting(
        "earliest",
        "Where a user is: at their `earliest` point, or in their `city` by the WNUT 2016 rule, which "
        "sets aside users who have none.",
    )
    city_min_posts: int = setting(10, "The geotagged posts that a user needs to be given a city.", ge=1)
    city_radius_km: float = setting(50, "Half of a user's points must lie this near to their city.", gt=0)

    box: tuple[float, float, float, float] | None = setting(
        None, "Keep documents within `[south, west, north, east]`. The paper's US is `[25, -126, 49, -60]`."
    )
    near_city_km: float | None = setting(None, "Keep documents that lie this near to a city.", gt=0)
    languages: tuple[str, ...] = setting((), "Keep posts whose `lang` field is one of these, such as `en`.")
    spam_filter: bool = setting(
        False, "Keep users with 10 to 1,000 posts, 10 or more followers and 5 to 1,000 followees."
    )
    word_filter: bool = setting(False, "Keep only alphabetic words of three or more letters, as in TwWorld.")
    empty_filter: bool = setting(False, "Set aside blank texts. The Flickr formats always do.")
    copy_filter: bool = setting(True, "Count the copies of a text as one document, and keep them within one split.")
    pile_filter: bool = setting(True, "Set aside piles of unrelated texts on one point, such as a country's middle.")
    max_uncertainty_km: float = setting(25, "Set aside rows whose stated uncertainty is greater.", gt=0)
    bulk_filter: bool | None = setting(
        None, "Keep one of a user's documents that have the same words. Default: only for Flickr formats."
    )

    @property
    def groups_posts(self) -> bool:
        """Whether the preparation looks at each user's posts together."""
        return self.level != "document" or self.spam_filter

    @field_validator("labels", "label_keys", "languages", "box", mode="before")
    @classmethod
    def _split_on_commas(cls, value: object) -> object:
        return [item.strip() for item in value.split(",")] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_fold(self) -> Self:
        if self.fold >= (self.folds or 1):
            raise ValueError("`fold` counts from 0, and must be less than `folds`")
        return self

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            # Codecs such as hex and idna have names too, but cannot read a file.
            b"text".decode(name, "replace")
            return codecs.lookup(name).name
        except (LookupError, UnicodeError):
            raise ValueError(f"{name!r} is not an encoding; try utf-8, cp1252 or utf-16") from None

    @field_validator("box")
    @classmethod
    def _check_box(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not (-90 <= box[0] < box[2] <= 90 and abs(box[1]) <= 180 and abs(box[3]) <= 180):
            raise ValueError("must be [south, west, north, east] in degrees")
        return box
