"""Pages that carry their own scripts and style, and a policy that lets no other run or load."""

import base64
import gzip
import hashlib
from importlib.resources import files
from typing import Any

import orjson
from jinja2 import Environment, PackageLoader, StrictUndefined

NOTHING_ALLOWED = "default-src 'none'; base-uri 'none'; form-action 'none'"
_LIBRARIES = ["vendor/leaflet.js", "vendor/supercluster.min.js", "vendor/topojson-client.min.js"]
# They are joined into one module, in this order.
_SHARED_SCRIPTS = [
    *("elements.js", "sphere.js", "wording.js", "towns.js", "table.js"),
    *("basemap.js", "labels.js", "streets.js", "clusters.js", "map.js"),
    *("list.js", "summary.js", "card.js", "results.js"),
]
_STYLES = ["vendor/leaflet.css", "page.css", "results.css", "map.css"]
_GZIP_LEVEL = 6


def page(name: str, data: dict[str, Any], *, may_fetch: str) -> bytes:
    """The template `name`.html with the script `name`.js. Both see `data`, whose `sources` the script fetches.

    `may_fetch` is where from, as a Content Security Policy says it.
    """
    libraries, script, style = _joined(_LIBRARIES), _joined([*_SHARED_SCRIPTS, f"{name}.js"]), _joined(_STYLES)
    # Images come from elsewhere only once the user has named a tile server.
    policy = (
        f"{NOTHING_ALLOWED}; script-src {hash_source(libraries)} {hash_source(script)}; "
        f"style-src {hash_source(style)}; img-src data: http: https:; connect-src {may_fetch}"
    )
    # Without a `<`, no text can end the element that holds the data.
    embedded = orjson.dumps(data).decode().replace("<", r"\u003c")
    templates = Environment(loader=PackageLoader("geovw.maps", "assets"), autoescape=True, undefined=StrictUndefined)
    inline = {"libraries": libraries, "script": script, "style": style, "embedded": embedded}
    return templates.get_template(f"{name}.html").render(data | inline, policy=policy).encode()


def packed(value: Any) -> bytes:
    """As a page's sources are: gzipped JSON."""
    return gzip.compress(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY), _GZIP_LEVEL, mtime=0)


def shortened(value: Any, n_characters: int) -> Any:
    return f"{value[:n_characters]}…" if isinstance(value, str) and len(value) > n_characters else value


def hash_source(inline: str) -> str:
    """How a Content Security Policy names one inline script or style."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _joined(names: list[str]) -> str:
    return "\n".join(files("geovw.maps").joinpath("assets", name).read_text("utf-8") for name in names)
