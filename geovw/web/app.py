"""The server's routes."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import anyio
from anyio.to_thread import run_sync
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline
from pydantic import BeforeValidator

import geovw
from geovw.errors import GeovwError
from geovw.maps.pages import NOTHING_ALLOWED, hash_source, page
from geovw.model.model import Model
from geovw.web.answering import answer_batch, answer_file
from geovw.web.guard import FILE_ROUTE, Guard
from geovw.web.refusals import TooLarge, explain_refusals
from geovw.web.schema import Answer, Answers, Batch, Health, Limits, OneText, Output, Refusal, Upload
from geovw.web.single import SingleTexts

# Each holds all its rows in memory, so further batches and files wait their turn.
_BULK_JOBS_AT_ONCE = 2
_SWAGGER_FILES = "/docs/files"
_MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "geojson": "application/geo+json",
    "jsonl": "application/jsonl",
    "html": "text/html",
}
_REFUSALS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Refusal, "description": "Malformed, or over a limit."}}
_RAW_BODY = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}


def create_app(model: Model, limits: Limits, host_names: Iterable[str] = ()) -> FastAPI:
    """`host_names` are those by which the server may be reached, beside `localhost` and any IP address."""
    app = FastAPIOffline(
        title="geovw",
        version=geovw.__version__,
        description=f"Where a text is about or from. A JSON body may have {limits.json_mb} MB, a batch "
        f"{limits.batch_texts:,} texts, and a file {limits.file_mb} MB and {limits.file_rows:,} rows.",
        docs_url=None,
        redoc_url=None,
        static_url=_SWAGGER_FILES,
    )
    app.add_middleware(Guard, host_names=host_names, limits=limits)
    explain_refusals(app)
    _add_predictions(app, model, limits)
    about = Health(
        model=model.folder.resolve().name, model_id=model.id, fields=model.fields, version=app.version, limits=limits
    )
    home = page("served", data=about.model_dump(), may_call_server=True)

    @app.get("/health", summary="Name the model, its fields and the limits")
    async def health() -> Health:
        return about

    @app.get("/", include_in_schema=False)
    async def home_page() -> HTMLResponse:
        return HTMLResponse(home)

    @app.get("/docs", include_in_schema=False)
    async def docs_page() -> HTMLResponse:
        return _swagger_page()

    return app


def _add_predictions(app: FastAPI, model: Model, limits: Limits) -> None:
    singles, bulk = SingleTexts(model), anyio.CapacityLimiter(_BULK_JOBS_AT_ONCE)
    example = {"text": "A ferry along the fjord to Bergen", "fields": dict.fromkeys(model.fields, "")}

    def counted(body: Any) -> Any:
        """Before validation, which for a million short texts would hold up every other request."""
        texts = body.get("texts") if isinstance(body, dict) else None
        if isinstance(texts, list) and len(texts) > limits.batch_texts:
            raise TooLarge(f"texts: {len(texts):,} are over the limit of {limits.batch_texts:,} in a batch.")
        return body

    @app.post("/predict", summary="Locate one text", response_model=Answer, responses=_REFUSALS)
    async def predict(asked: Annotated[OneText, Body(examples=[example | {"top": 3, "explain": True}])]) -> Response:
        return _reply(await singles.answer(asked))

    @app.post("/predict/batch", summary="Locate many texts", response_model=Answers, responses=_REFUSALS)
    async def predict_batch(
        asked: Annotated[Batch, BeforeValidator(counted), Body(examples=[{"texts": [example]}])],
        output: Output = Output["json"],
    ) -> Response:
        """Each of `texts` is a string, or an object with `text` and perhaps `id` and `fields`."""
        return _reply(await run_sync(answer_batch, model, asked, output, limiter=bulk), output)

    @app.post(
        FILE_ROUTE,
        summary="Locate each row of a file",
        response_model=Answers,
        responses=_REFUSALS,
        openapi_extra={"requestBody": _RAW_BODY},
    )
    async def predict_file(request: Request, asked: Annotated[Upload, Query()]) -> Response:
        """The body is the file itself: CSV, TSV, JSONL, Excel, Parquet, or plain text with one text a line."""
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise GeovwError("Send the file itself as the body, not a form: curl --data-binary @FILE.")
        with TemporaryDirectory(prefix="geovw-") as folder:
            # The readers go by a name's ending. Nothing in it may lead out of the folder.
            path = Path(folder, re.sub(r"^\.|[^\w.-]", "_", asked.name, flags=re.ASCII) or "upload")
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in request.stream():
                    await file.write(chunk)
            return _reply(await run_sync(answer_file, model, path, asked, limits, limiter=bulk), asked.output)


def _reply(body: bytes, output: str = "json") -> Response:
    headers = None if output == "json" else {"Content-Disposition": f'attachment; filename="answers.{output}"'}
    return Response(body, headers=headers, media_type=_MEDIA_TYPES.get(output, "application/octet-stream"))


def _swagger_page() -> HTMLResponse:
    reply = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="geovw API",
        swagger_js_url=f"{_SWAGGER_FILES}/swagger-ui-bundle.js",
        swagger_css_url=f"{_SWAGGER_FILES}/swagger-ui.css",
        swagger_favicon_url=f"{_SWAGGER_FILES}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
    )
    inline = " ".join(map(hash_source, re.findall(r"<script>(.*?)</script>", bytes(reply.body).decode(), re.DOTALL)))
    reply.headers["Content-Security-Policy"] = (
        f"{NOTHING_ALLOWED}; script-src 'self' {inline}; style-src 'self'; img-src 'self' data:; connect-src 'self'"
    )
    return reply
