"""The server's routes."""

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import anyio
from anyio.to_thread import run_sync
from fastapi import Body, Depends, FastAPI, Query, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse
from fastapi_offline import FastAPIOffline
from pydantic import BeforeValidator

import geovw
from geovw.errors import GeovwError
from geovw.maps.pages import NOTHING_ALLOWED, hash_source
from geovw.model.model import Model
from geovw.web.answering import answer_batch, answer_file, export, tag_texts
from geovw.web.guard import EXPORT_ROUTE, FILE_ROUTE, Guard
from geovw.web.home import add_home_page
from geovw.web.refusals import TooLarge, explain_refusals
from geovw.web.schema import (
    Answer,
    Answers,
    Batch,
    Health,
    Limits,
    Names,
    OneText,
    Output,
    Refusal,
    TextsToTag,
    TextToTag,
    Upload,
)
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
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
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
        model=model.name,
        model_id=model.id,
        can_tag=model.can_tag,
        fields=model.fields,
        version=app.version,
        limits=limits,
    )
    add_home_page(app, about)

    @app.get("/health", summary="Name the model, its fields and the limits")
    async def health() -> Health:
        return about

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

    @app.post("/predict", summary="Locate one text", response_model=Answer, **_taking())
    async def predict(asked: Annotated[OneText, Body(examples=[example | {"top": 3, "explain": True}])]) -> Response:
        return _reply(await singles.answer(asked))

    @app.post("/predict/batch", summary="Locate many texts", response_model=Answers, **_taking("output"))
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

    @app.post("/tag", summary="Find every place that one text names", response_model=Names, **_taking())
    async def tag_text(asked: Annotated[TextToTag, Body(examples=[{"text": example["text"]}])]) -> Response:
        spans = None if asked.spans is None else [asked.spans]
        return _reply(await run_sync(tag_texts, model, [asked.text], spans, asked.for_model()))

    @app.post("/tag/batch", summary="Find every place that many texts name", response_model=Names, **_taking())
    async def tag_batch(
        asked: Annotated[TextsToTag, BeforeValidator(counted), Body(examples=[{"texts": [example["text"]]}])],
    ) -> Response:
        return _reply(await run_sync(tag_texts, model, asked.texts, asked.spans, asked.for_model(), limiter=bulk))

    @app.post(EXPORT_ROUTE, include_in_schema=False)
    async def export_rows(request: Request, output: Literal["csv", "xlsx", "geojson", "jsonl", "html"]) -> Response:
        return _reply(await run_sync(export, await request.body(), output, limiter=bulk), output)


def _taking(*query_keys: str) -> dict[str, Any]:
    """The arguments of a route whose options are in its body. One in the query would be ignored in silence."""

    async def check_query(request: Request) -> None:
        for key in request.query_params.keys() - query_keys:
            raise GeovwError(f"{key}: this route takes no such key in its query. Its options go in the JSON body.")

    return {"dependencies": [Depends(check_query)], "responses": _REFUSALS}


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
