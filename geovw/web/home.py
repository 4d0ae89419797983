"""The server's page, and the basemap that it fetches."""

from functools import cache
from typing import Literal

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse

from geovw.geo.land import SHEETS, packed_sheet
from geovw.maps.pages import packed, page
from geovw.maps.towns import all_towns, town_columns
from geovw.web.schema import Health

# For the built-in model only, since nothing tells what a trained one knows.
EXAMPLES = [
    "Floods cut the road from Kathmandu to Pokhara, and relief flights left from Bharatpur.",
    "The ferry from Portland reaches Peaks Island in twenty minutes, a Maine tradition.",
    "Le marché de Saint-Louis, au Sénégal, a rouvert après les pluies.",
    "Coffee exports from Ethiopia rose again this year.",
]


def add_home_page(app: FastAPI, about: Health) -> None:
    sources = {name: f"basemap/{name}" for name in (*SHEETS, "towns")}
    examples = EXAMPLES if about.model == "world" else []
    home = page("served", about.model_dump() | {"sources": sources, "examples": examples}, may_fetch="'self'")

    @app.get("/", include_in_schema=False)
    async def home_page() -> HTMLResponse:
        return HTMLResponse(home)

    @app.get("/basemap/{name}", include_in_schema=False)
    def basemap(name: Literal["overview", "detail", "towns"]) -> Response:
        return Response(_packed_towns() if name == "towns" else packed_sheet(name), media_type="application/gzip")


@cache
def _packed_towns() -> bytes:
    return packed(town_columns(all_towns()))
