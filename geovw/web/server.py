"""Listening on a port."""

import gc
import os
import socket
import sys
from collections.abc import Sequence

import uvicorn

from geovw.errors import GeovwError
from geovw.model.model import Model
from geovw.web.answering import warm
from geovw.web.app import create_app
from geovw.web.schema import Limits


def run_server(model: Model, host: str, port: int, host_names: Sequence[str]) -> None:
    """Serve until interrupted. The address is printed once the model is ready to answer at full speed."""
    with _listener(host, port) as listener:
        app = create_app(model, Limits(), [host, *host_names])
        warm(model)
        # The compiler leaves a great many objects, and each full collection would stall requests to walk them.
        gc.freeze()
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving {model.name} at {address} (API: {address}/docs). Ctrl-C stops it.", file=sys.stderr)
        # The access log would record the names of users' files.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, ws="none")).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    """Opened here, since uvicorn would neither say which free port it took nor fail before the model is warm."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise GeovwError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host.") from error
    # Connections inherit this. Without it, a reply's body can wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
