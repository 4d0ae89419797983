"""What stands before every route: who may ask, how much they may send, and what a browser may do with the reply."""

import ipaddress
import re
from collections.abc import Iterable

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from geovw.web.refusals import refusal
from geovw.web.schema import BYTES_PER_MB, Limits

FILE_ROUTE, EXPORT_ROUTE = "/predict/file", "/export"
# Each page narrows this with a policy of its own, which cannot forbid framing from inside the HTML.
_REPLY_HEADERS = [
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


class Guard:
    def __init__(self, app: ASGIApp, host_names: Iterable[str], limits: Limits) -> None:
        self.app, self.json_mb = app, limits.json_mb
        # What is exported is a file's texts with their answers.
        self.larger_mb = {FILE_ROUTE: limits.file_mb, EXPORT_ROUTE: 2 * limits.file_mb}
        self.host_names = {"localhost", *map(str.lower, host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers, n_received = Headers(scope=scope), 0
        limit_mb = self.larger_mb.get(scope["path"], self.json_mb)
        too_large = f"The body is over the limit of {limit_mb} MB. Send it in parts, or use `geovw predict`."

        async def counting() -> Message:
            """A chunked body does not say how long it is."""
            nonlocal n_received
            message = await receive()
            n_received += len(message.get("body", b""))
            if n_received > limit_mb * BYTES_PER_MB:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).raw.extend(_REPLY_HEADERS)
            await send(message)

        host, app = re.sub(r":\d*$", "", headers.get("host", "")).lower(), self.app
        if not self._is_ours(host):
            app = refusal(421, f"The Host header names {host!r}. To be reached by that name, start with --allow-host.")
        elif scope["method"] == "POST" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            app = refusal(403, "A page from another site may not use this server.")
        elif int(headers.get("content-length", 0)) > limit_mb * BYTES_PER_MB:
            app = refusal(413, too_large)
        return await app(scope, counting, with_headers)

    def _is_ours(self, host: str) -> bool:
        """A site can point its own name at this machine (DNS rebinding), but cannot do that with an address."""
        try:
            ipaddress.ip_address(host.strip("[]"))
        except ValueError:
            return host in self.host_names
        return True
