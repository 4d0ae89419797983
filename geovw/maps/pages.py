"""Pages that carry their own scripts, style and land, and a policy that lets nothing else run or load."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

from geovw.geo.land import STEPS_PER_DEGREE, packed_outlines

NOTHING_ALLOWED = "default-src 'none'; base-uri 'none'; form-action 'none'"
_SHARED_SCRIPTS = ["geometry.js", "land.js", "gestures.js", "map.js", "card.js", "results.js"]
_SHARED_STYLES = ["page.css", "results.css"]


def page(name: str, *, data: dict[str, Any], may_call_server: bool) -> bytes:
    """The template `name`.html with the script `name`.js. Both see `data`."""
    script, style = _joined([*_SHARED_SCRIPTS, f"{name}.js"]), _joined(_SHARED_STYLES)
    policy = f"{NOTHING_ALLOWED}; script-src {hash_source(script)}; style-src {hash_source(style)}; img-src data:"
    if may_call_server:
        policy += "; connect-src 'self'"
    land = {"rings": packed_outlines(), "stepsPerDegree": STEPS_PER_DEGREE}
    # Without a `<`, no text can end the element that holds the data.
    embedded = orjson.dumps(data | {"land": land}).decode().replace("<", r"\u003c")
    templates = Environment(loader=PackageLoader("geovw.maps", "assets"), autoescape=True, undefined=StrictUndefined)
    template = templates.get_template(f"{name}.html")
    return template.render(data, policy=policy, script=script, style=style, embedded=embedded).encode()


def shortened(value: Any, n_characters: int) -> Any:
    return f"{value[:n_characters]}…" if isinstance(value, str) and len(value) > n_characters else value


def hash_source(inline: str) -> str:
    """How a Content Security Policy names one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _joined(names: Iterable[str]) -> str:
    return "\n".join(files("geovw.maps").joinpath("assets", name).read_text("utf-8") for name in names)
