"""A place while it is put together from several sources."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from geovw.geo.entries import OTHER_FORMS, SCHEMA

_DECIMALS = 3
# Where sources give one name in two forms, the later of these says more about it.
_FORMS_BY_PRECEDENCE = ("alternate", "shortened", "demonym", "abbreviation", "code")


@dataclass
class Place:
    name: str
    kind: str
    feature_type: str = ""
    lat: float = float("nan")
    lon: float = float("nan")
    radius_km: float = 0
    population: int = 0
    is_capital: bool = False
    country: str = ""
    admin1: str = ""
    admin2: str = ""
    geonameid: int = 0
    forms: dict[str, str] = field(default_factory=dict)
    """The form of each of its other names."""

    @property
    def code(self) -> str:
        """GeoNames' code of an area, such as `US.TX.453`."""
        return ".".join(filter(None, [self.country, self.admin1, self.admin2]))

    def add(self, names: Iterable[Any], form: str = "alternate") -> None:
        """Sources' empty cells are skipped, and their remarks in brackets dropped."""
        for name in (tidy(name) for name in names if isinstance(name, str)):
            if len(name) > 1:
                self.forms[name] = max(form, self.forms.get(name, form), key=_FORMS_BY_PRECEDENCE.index)

    def rename(self, name: str) -> None:
        self.add([self.name])
        self.name = tidy(name)

    def entry(self) -> dict[str, Any]:
        row = {name: getattr(self, name) for name in SCHEMA.names if name not in OTHER_FORMS}
        row |= {"lat": round(self.lat, _DECIMALS), "lon": round(self.lon, _DECIMALS)}
        row["radius_km"] = max(round(self.radius_km), 1)
        others = sorted(self.forms.keys() - {self.name})
        return row | {form: [name for name in others if self.forms[name] == form] for form in OTHER_FORMS}


def tidy(name: str) -> str:
    return " ".join(re.sub(r"[(\[].*?[)\]]|[†*]", " ", name).split())


@cache
def additions(name: str) -> Any:
    """One of the model-written lists beside this file. Every value is text, or YAML would read Norway's NO as false."""
    return yaml.load(Path(__file__).with_name(f"{name}.yaml").read_text("utf-8"), yaml.BaseLoader)


def listed(names: str) -> list[str]:
    """The names of such a list's comma-separated value."""
    return [name.strip() for name in names.split(",") if name.strip()]
