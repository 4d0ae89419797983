"""What the server takes and gives, and how much of it. The OpenAPI page is made from these."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from geovw.geo.sphere import NEAR_KM
from geovw.maps.map_page import MAX_POINTS, About
from geovw.model.model import LEAST_NEAR_KM, MAX_TOP, MOST_NEAR_KM
from geovw.model.outputs import WRITERS

BYTES_PER_MB = 10**6

Output = StrEnum("Output", ["json", *(suffix.removeprefix(".") for suffix in WRITERS)])  # type: ignore[misc]
# A post that was cut in the middle of an emoji ends in a lone surrogate, which JSON allows and Arrow does not.
Text = Annotated[str, AfterValidator(lambda text: text.encode("utf-8", "replace").decode())]
Spans = list[tuple[int, int]]


class Limits(BaseModel):
    json_mb: int = Field(default=16, description="The largest JSON body.")
    batch_texts: int = Field(default=10_000, description="The most texts in a batch.")
    file_mb: int = Field(default=200, description="The largest file, and the most that its rows may unpack to.")
    file_rows: int = Field(default=MAX_POINTS, description="The most rows in a file.")


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class _Confining(_Request):
    min_confidence: float = Field(default=0, ge=0, le=1, description="Blank the answers that are less sure.")
    within: Text | None = Field(
        default=None, max_length=1000, description="Answer only in these countries (`DE,AT`) or this box (`S,W,N,E`)."
    )

    def for_model(self) -> dict[str, Any]:
        """The options that were given, as the model takes them."""
        chosen = {name: getattr(self, name) for name in self.model_fields_set & _FOR_MODEL}
        return chosen | {"within": (self.within or "").strip() or None}


class _Collection(_Request):
    together: bool = Field(default=False, description="The texts are one collection: learn where it lies from them.")


class Options(_Confining):
    top: int = Field(default=1, ge=1, le=MAX_TOP, description="Also give up to `top` - 1 distinct alternatives.")
    explain: bool = Field(default=False, description="Give the words and place names behind each answer.")
    near_km: float = Field(
        default=NEAR_KM, ge=LEAST_NEAR_KM, le=MOST_NEAR_KM, description="What `confidence` is about."
    )


_FOR_MODEL = {*Options.model_fields, *_Collection.model_fields}


class Document(_Request):
    text: Text | None
    id: Text | None = Field(default=None, description="Given back with the answer. Default: the text's number, from 0.")
    fields: dict[str, Text | None] = Field(
        default_factory=dict, description="Each of the model's metadata fields, which `/health` lists. May be empty."
    )


class OneText(Options, Document):
    pass


def _as_document(item: Any) -> Any:
    return item if isinstance(item, dict) else {"text": item}


class Batch(Options, _Collection):
    texts: list[Annotated[Document, BeforeValidator(_as_document, json_schema_input_type=str | Document | None)]]


class TextToTag(_Confining):
    text: Text | None
    spans: Spans | None = Field(default=None, description="Resolve just these `[start, end]` pairs, in code points.")


class TextsToTag(_Confining, _Collection):
    texts: list[Text | None]
    spans: list[Spans] | None = Field(default=None, description="For each text, the `[start, end]` pairs to resolve.")


class Reading(_Request):
    """The corpus settings that a client may choose. Others name files, which would be the server's own."""

    format: Literal["auto", "csv", "jsonl", "lines"] = Field(default="auto", description="`lines` is a text a line.")
    encoding: str = Field(default="utf-8", description="Such as `cp1252` or `utf-16`.")
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")
    text_column: str | None = Field(default=None, description="The column of text, if it has an unusual name.")
    id_column: str | None = Field(default=None, description="The column of ids, if it has an unusual name.")


class Upload(Options, _Collection, Reading):
    name: str = Field(default="upload", max_length=255, description="The file's name, whose ending tells its format.")
    keep: list[str] = Field(default_factory=list, description="Columns to copy beside the answers, such as `text`.")
    field: list[Annotated[str, Field(pattern="=")]] = Field(
        default_factory=list, description="`NAME=VALUE`: the value of one of the model's fields, if the file lacks it."
    )
    output: Output = Output["json"]


class Export(_Request):
    """The rows that the page shows, to be written in some format."""

    columns: dict[str, list[str | float | None]]
    about: About


class Answer(BaseModel):
    """The columns of `geovw predict`. With `top`, also `lat_2`, `lon_2`, `place_2`, `country_2`, `confidence_2`, ..."""

    model_config = ConfigDict(extra="allow")

    id: str
    lat: float | None
    lon: float | None
    place: str | None
    country: str | None
    admin1: str | None
    confidence: float | None = Field(description="The chance that the answer is within `near_km` of the truth.")
    radius_km: float | None = Field(description="Holds the truth 80% of the time.")
    country_name: str | None
    admin1_name: str | None
    place_km: float | None = Field(description="From the answer to `place`.")
    place_kind: str | None = Field(description="`town`, `district`, `region`, `country`, `feature` or `point`.")
    words: str | None = Field(default=None, description="With `explain`: the words that favour the answer.")
    place_names: str | None = Field(default=None, description="With `explain`: the text's names of places near it.")


class Answers(BaseModel):
    answers: list[Answer] = Field(description="One for each text, in order.")
    notes: list[str] = Field(description="Warnings, such as that the texts are unlike those that the model knows.")


class Name(BaseModel):
    """The columns of `geovw tag`."""

    row: int = Field(description="The text's number, from 0.")
    start: int = Field(description="In code points, not in the UTF-16 units that JavaScript counts.")
    end: int
    name: str
    lat: float | None
    lon: float | None
    place: str | None
    place_kind: str | None
    country: str | None
    admin1: str | None
    admin1_name: str | None
    geonameid: int | None
    confidence: float


class Names(BaseModel):
    names: list[Name]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    model: str = Field(description="`world`, or the name of the model's folder.")
    model_id: str = Field(description="A digest of the model's contents.")
    fields: list[str] = Field(description="The metadata that the model needs beside the text.")
    can_tag: bool = Field(description="Whether the model has a gazetteer, and so answers at `/tag`.")
    version: str = Field(description="The version of geovw.")
    limits: Limits


class Refusal(BaseModel):
    detail: str = Field(description="What is wrong, and where.")
