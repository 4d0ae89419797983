"""Every way that a request can be wrong, as a 4xx with one sentence under `detail`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from geovw.errors import GeovwError

_NAME_CHARACTERS_SHOWN = 60


class TooLarge(GeovwError):
    """A request that is over one of the server's limits."""


def refusal(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.strip().encode("utf-8", "replace").decode()}, status)


def explain_refusals(app: FastAPI) -> None:
    @app.exception_handler(GeovwError)
    async def mistaken(_: Request, error: GeovwError) -> JSONResponse:
        return refusal(413 if isinstance(error, TooLarge) else 422, str(error))

    app.add_exception_handler(ClientDisconnect, lambda *_: refusal(422, "The file did not arrive whole."))

    @app.exception_handler(400)
    async def unreadable(_: Request, error: HTTPException) -> JSONResponse:
        causes = {UnicodeDecodeError: "it is not UTF-8", RecursionError: "it is nested too deeply"}
        cause = next((text for kind, text in causes.items() if isinstance(error.__cause__, kind)), error.__cause__)
        return refusal(400, f"The body cannot be read: {cause or error.detail}.")

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own reply repeats the input, which may be megabytes long or hold a NaN that JSON cannot carry.
        problems = error.errors()
        # A mistyped key also leaves the right one missing, and is the better clue.
        problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        part, *path = problem["loc"]
        if problem["type"] == "json_invalid":
            return refusal(400, f"The body is not JSON: {problem['ctx']['error']} (character {path[0]}).")
        if isinstance(error.body, bytes):
            return refusal(415, "Send the body as JSON, with the header Content-Type: application/json.")
        if not path:
            return refusal(422, 'The body must be a JSON object, such as {"text": "..."} or {"texts": ["..."]}.')
        where = ".".join(str(step)[:_NAME_CHARACTERS_SHOWN] for step in path)
        if problem["type"] == "extra_forbidden":
            return refusal(422, f"{where}: this route takes no such key in its {part}. /docs lists what each takes.")
        return refusal(422, f"{where}: {problem['msg']}.")
