"""firefox_smoke.py ADDRESS: checks that Firefox draws the zoo's report and its explorer, which are
served at that address, and that both respond.

Debian has no driver for Firefox, so this speaks Marionette, the protocol that a driver would use.
Each of its messages is JSON, after its length and a colon."""

import json
import os
import pathlib
import socket
import subprocess
import sys
import tempfile
import time
from typing import Any

# With port 0, Firefox picks a free one and writes it into the profile. It is to look nothing up.
PREFERENCES = 'user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n'

USE_THE_PAGE = """
    const one = (selector) => document.querySelector(selector);
    one(".timeline").dispatchEvent(new KeyboardEvent("keydown", { key: "l" }));
    one("#allocations input").value = "add_jobs";
    one("#allocations input").dispatchEvent(new Event("input"));
    one("#types .type-name").click();
    return {
        sections: [...document.querySelectorAll("section")].filter((s) => s.offsetHeight).length,
        heap_width: one(".timeline .area.old").getBoundingClientRect().width,
        readout: one(".readout").textContent,
        matches: one(".matches").textContent,
        path: one(".type-paths .steps").textContent,
        picture_height: one("#suspects svg").getBoundingClientRect().height,
    };"""

USE_THE_EXPLORER = """
    const find = async (selector) => {
        while (!document.querySelector(selector)) await new Promise((go) => setTimeout(go, 10));
        return document.querySelector(selector);
    };
    return (async () => {
        (await find(".objects a.id")).click();
        return { members: (await find(".members tbody")).textContent,
                 owned_height: (await find(".tree .line")).offsetHeight };
    })();"""


class Marionette:
    def __init__(self, port: int) -> None:
        self.stream = socket.create_connection(("127.0.0.1", port), timeout=60).makefile("rwb")
        self.receive()

    def receive(self) -> Any:
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **parameters: Any) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result


def wait_for_port(profile: pathlib.Path, firefox: subprocess.Popen[bytes]) -> int:
    file, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
    while not (file.exists() and file.read_text()):
        assert firefox.poll() is None and time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.05)
    return int(file.read_text())


def look_at(address: str, profile: pathlib.Path) -> dict[str, Any]:
    (profile / "user.js").write_text(PREFERENCES)
    with subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--no-remote",
                           "--profile", profile], env={**os.environ, "HOME": str(profile)},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as firefox:
        try:
            browser = Marionette(wait_for_port(profile, firefox))
            browser.call("NewSession")
            browser.call("Navigate", url=f"{address}report")
            seen = browser.call("ExecuteScript", script=USE_THE_PAGE, args=[])["value"]
            browser.call("Navigate", url=f"{address}#select=Job")
            return seen | browser.call("ExecuteScript", script=USE_THE_EXPLORER, args=[])["value"]
        finally:
            firefox.terminate()


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        seen = look_at(sys.argv[1], pathlib.Path(profile))
    print(seen)
    assert seen["sections"] == 9 and seen["heap_width"] > 0 and seen["picture_height"] > 100
    assert " pause at " in seen["readout"] and " match" in seen["matches"]
    assert "static the_queue" in seen["path"]
    assert "payload" in seen["members"] and seen["owned_height"] > 0


if __name__ == "__main__":
    main()
