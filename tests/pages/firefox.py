"""An ordinary headless Firefox, driven by WebDriver BiDi. Playwright needs a build of its own."""

import json
import os
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.pages.browsing import installed

TIMEOUT_S = 60
# Remote control turns off updates and telemetry. Tests need only addresses, so no name is looked up at all.
QUIET = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send("browsingContext.setViewport", context=self.tab, viewport={"width": 1280, "height": 800})

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(TIMEOUT_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def find(self, selector, text=""):
        """Wait for a visible element that holds some text."""
        script = f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find((it) => it.checkVisibility() && it.textContent.includes({json.dumps(text)}))"""
        evaluate = {"expression": script, "target": {"context": self.tab}, "awaitPromise": False}
        return eventually(lambda: self.send("script.evaluate", **evaluate)["result"].get("sharedId"), selector, text)

    def click(self, selector, text=""):
        origin = {"type": "element", "element": {"sharedId": self.find(selector, text)}}
        steps = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}]
        self._act("pointer", steps + [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")])

    def type(self, keys):
        self._act("key", [{"type": step, "value": key} for key in keys for step in ("keyDown", "keyUp")])

    def choose_file(self, path):
        (field,) = self.send(
            "browsingContext.locateNodes", context=self.tab, locator={"type": "css", "value": "#file"}
        )["nodes"]
        self.send("input.setFiles", context=self.tab, element={"sharedId": field["sharedId"]}, files=[str(path)])

    def _act(self, device, steps):
        self.send("input.performActions", context=self.tab, actions=[{"type": device, "id": device, "actions": steps}])


def eventually(attempt, *what):
    deadline = time.monotonic() + TIMEOUT_S
    while not (result := attempt()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return result


@contextmanager
def running(folder):
    """Its profile and its downloads go into `folder`."""
    preferences = QUIET | {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (folder / "user.js").write_text("".join(lines))
    command = [installed("firefox-esr", "firefox"), "--headless", "--profile", folder, "--remote-debugging-port", "0"]
    environment, log = os.environ | {"HOME": str(folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}, folder / "firefox.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process:
        try:
            address = eventually(lambda: re.search(r"(ws://127\.0\.0\.1:\d+)\s", log.read_text()), "Firefox")[1]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
