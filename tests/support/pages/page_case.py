"""What the browser tests of the report and of the explorer share, which includes one Chromium."""

import atexit
import functools
import pathlib
import unittest
from typing import Any, Callable

from selenium.webdriver import ActionChains, Chrome
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.ui import WebDriverWait

from browser import open_browser

HOSTILE = "</script><img onerror=alert(1)>"


@functools.cache
def shared_browser() -> Chrome:
    browser = open_browser()
    atexit.register(browser.quit)
    return browser


class PageCase(unittest.TestCase):
    """After each test, the console must be empty, and no name may have become an element."""

    expected_log: str | None = None  # part of a message that the console may have

    def setUp(self) -> None:
        self.browser = shared_browser()

    def tearDown(self) -> None:
        log = [entry["message"] for entry in self.browser.get_log("browser")]
        self.assertEqual([message for message in log
                          if not (self.expected_log and self.expected_log in message)], [])
        self.assertEqual(self.all("img"), [])
        self.browser.get("about:blank")

    def open(self, name: str) -> None:
        self.browser.get(pathlib.Path(name).resolve().as_uri())

    def all(self, selector: str) -> list[WebElement]:
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition: Callable[[], Any], failure: str = "") -> Any:
        return WebDriverWait(self.browser, 30, 0.01).until(lambda _: condition(), failure)

    def find(self, selector: str, text: str = "") -> WebElement:
        """Waits for a visible element that holds the text, and brings it into view."""
        return self.until(lambda: self.browser.execute_script(
            """const found = [...document.querySelectorAll(arguments[0])].find(
                   (e) => e.getClientRects().length && e.textContent.includes(arguments[1]));
               if (found) found.scrollIntoView({ block: "center" });
               return found;""", selector, text), f"no {selector} with {text}")

    def texts(self, selector: str) -> list[str]:
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector)

    def point_at(self, element: WebElement, x: int = 0, y: int = 0) -> ActionChains:
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(element, x, y)

    def press(self, *keys: str) -> WebElement:
        """Types wherever the focus is, and returns what has it afterwards."""
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()
        return self.browser.switch_to.active_element
