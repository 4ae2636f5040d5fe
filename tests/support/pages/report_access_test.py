"""Reads the pages that make-reports has written on paper, by keyboard and on a phone."""

import base64
import collections
import re
import subprocess

from selenium.webdriver import Keys

from page_case import PageCase


class PrintTest(PageCase):
    def test_every_column_chart_and_suspect_is_on_the_paper(self) -> None:
        self.open("zoo.html")
        self.find(".suspect summary").click()
        with open("printed.pdf", "wb") as pdf:
            pdf.write(base64.b64decode(self.browser.print_page()))
        text = subprocess.check_output(["pdftotext", "-layout", "printed.pdf", "-"], text=True)

        self.assertIn("thickness: retained size", text)
        self.assertEqual(self.all(".suspect[open]"), [])
        # A table that is too wide loses its last column first.
        for last_heading in self.texts("th:last-child"):
            self.assertRegex(text, rf"(?m) {re.escape(last_heading.split()[-1])}$")
        self.assertIn("longest pause: ", text)
        self.assertNotIn("Drag across", text)

        pixels = subprocess.check_output(["pdftoppm", "-r", "30", "printed.pdf"])
        # The old generation's blue, and a tint of the flame graph's, which is a background.
        self.assertGreater(pixels.count(bytes.fromhex("56b4e9")), 200)
        self.assertGreater(pixels.count(bytes.fromhex("b5e3d5")), 200)


class KeyboardTest(PageCase):
    def tab_stops(self) -> list[str]:
        """Presses Tab through the page, and names each stop by its section and its container."""
        self.browser.execute_script("""
            window.stops = new Map();
            addEventListener("focusin", ({ target }) => stops.set(target, [
                target.closest("section")?.id, target.closest(".icicle, .timeline")?.className,
                target.closest("table") && "table"].filter(Boolean).join(" ")));""")
        self.press(Keys.TAB * 90)
        return self.browser.execute_script("return [...stops.values()]")

    def test_a_chart_or_a_table_takes_one_tab(self) -> None:
        self.open("zoo.html")
        stops = collections.Counter(self.tab_stops())
        for stop in ("timeline timeline", "allocations icicle", "dominators icicle", "types table"):
            self.assertEqual(stops[stop], 1, stop)
        self.assertEqual(stops["pauses table"], len(self.all("#pauses table")))

    def test_arrows_move_inside_a_table_and_an_icicle(self) -> None:
        self.open("heap.html")
        self.find("#types input").click()
        self.assertEqual(self.press(Keys.TAB, Keys.RIGHT).text, "count")
        self.assertEqual(self.press(Keys.ENTER, Keys.DOWN, Keys.DOWN).text, "Job")
        self.press(Keys.ENTER)
        self.find(".type-paths", "the_queue")

        self.find("#dominators input").click()
        self.assertIn("Queue", self.press(Keys.TAB, Keys.DOWN).text)
        self.assertNotIn("Queue", self.press(Keys.RIGHT).text)
        self.assertIn("Job", self.press(Keys.LEFT, Keys.DOWN, Keys.ENTER).text)
        self.find("#dominators .range", "Job ×3,000: 3.0 MB")
        self.assertIn("all roots", self.press(Keys.ESCAPE).text)

    def test_the_timeline_steps_and_zooms(self) -> None:
        self.open("long.html")
        self.find(".timeline").send_keys("l")
        self.find(".readout", "777 ms pause at 50.000 s; collection 50000")
        self.find(".keys-hint", "arrows")
        self.press("+", "+")
        self.find("#timeline .range", "37.500 s to 62.500 s")
        self.press(Keys.RIGHT)
        self.find(".readout", " at 50.0")
        self.assertNotIn("777 ms", self.texts(".readout")[0])
        self.press(Keys.END)
        self.find("#timeline .range", "to 100.001 s")
        self.press(Keys.ESCAPE)
        self.find("#timeline .range", "Drag")


class NarrowTest(PageCase):
    def resize(self, width: int) -> None:
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})

    def test_the_header_never_covers_a_heading(self) -> None:
        for width in (390, 720):
            self.resize(width)
            self.open("zoo.html")
            covered = self.browser.execute_async_script("""
                const done = arguments[0];
                requestAnimationFrame(() => requestAnimationFrame(() => done(
                    [...document.querySelectorAll("nav a")].filter((link) => {
                        link.click();
                        const heading = document.querySelector(`${link.hash} h2`);
                        const { left, top } = heading.getBoundingClientRect();
                        return document.elementFromPoint(left + 2, top + 2) !== heading;
                    }).map((link) => link.hash))));""")
            self.assertEqual(covered, [], width)

    def test_nothing_sticks_out_and_no_word_is_broken(self) -> None:
        self.resize(390)
        for name in ("java.html", "runs.html"):
            self.open(name)
            words, broken = self.browser.execute_script("""
                document.querySelectorAll(".type-name").forEach((name) => name.click());
                document.querySelectorAll("details").forEach((one) => (one.open = true));
                document.body.normalize();
                const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
                const range = new Range(), broken = [];
                let words = 0;
                for (let text; (text = texts.nextNode());) {
                    if (text.parentElement.closest("script, svg, .icicle")) continue;
                    for (const word of text.data.matchAll(/[A-Za-z]{2,}/g)) {
                        range.setStart(text, word.index);
                        range.setEnd(text, word.index + word[0].length);
                        if (range.getClientRects().length > 1) broken.push(word[0]);
                        words++;
                    }
                }
                return [words, broken];""")
            self.assertGreater(words, 500)
            self.assertEqual(broken, [], name)
            self.assertEqual(
                self.browser.execute_script("return document.documentElement.scrollWidth"), 390)
