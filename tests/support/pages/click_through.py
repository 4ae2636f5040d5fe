"""Uses the report as a person does. Run by tests/e2e/page.bats, in a folder with zoo.html,
heap.html, kernel.html and long.html."""

import pathlib
import unittest

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from browser import open_browser

HOSTILE = "</script><img onerror=alert(1)>"


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = open_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.all("img"), [])
        self.browser.get("about:blank")

    def open(self, name):
        self.browser.get(pathlib.Path(name).resolve().as_uri())

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector, text=""):
        """Waits for a visible element that holds the text, and brings it into view."""
        return WebDriverWait(self.browser, 10, 0.02).until(lambda browser: browser.execute_script(
            """const found = [...document.querySelectorAll(arguments[0])].find(
                   (e) => e.getClientRects().length && e.textContent.includes(arguments[1]));
               if (found) found.scrollIntoView({ block: "center" });
               return found;""", selector, text), f"no {selector} with {text}")

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector)

    def point_at(self, element, x=0, y=0):
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(element, x, y)

    def test_findings_come_first_and_nothing_is_loaded(self):
        self.open("zoo.html")
        self.assertEqual(self.texts("nav a"), [
            "Findings", "Summary", "Timeline", "Pauses", "Allocations", "Segments", "Dominators",
            "Leak suspects", "Types"])
        self.assertEqual(
            self.browser.execute_script("return performance.getEntriesByType('resource')"), [])
        # The run is too short to show growth, so only its dump alone makes the suspect a finding.
        self.open("heap.html")
        self.find("#findings .steps", "Queue")
        self.find("#findings a", "Leak suspects").click()
        self.find("#suspects summary", "Queue holds 3.0 MB")
        self.find("#suspects svg text", "static the_queue")
        self.assertEqual(
            self.browser.execute_script("return performance.getEntriesByType('resource')"), [])

    def test_sections_without_data_are_left_out(self):
        self.open("heap.html")
        self.assertEqual(self.texts("nav a"),
                         ["Findings", "Segments", "Dominators", "Leak suspects", "Types"])
        self.assertTrue(self.all("#segments .pin"))

    def test_tables_sort_and_filter(self):
        self.open("heap.html")
        names = "#types td:first-child"
        self.find("#types th button", "retained").click()
        self.assertEqual(self.texts(names)[:3], ["byte[]", "Queue", "Job"])
        self.find("#types th button", "retained").click()
        self.assertEqual(set(self.texts(names)[:2]), {"Child", "Pinned"})
        self.find("#types .foot button").click()
        self.assertLessEqual({HOSTILE, "<!--<script>", "\\x1b[2J\\x07\\x0d\\x0a"},
                             set(self.texts(names)))
        self.assertLessEqual(max(map(len, self.texts(names))), 300)
        self.find("#types input").send_keys("ZI")
        self.assertEqual(self.texts(names), ["Zig"])

    def test_a_filter_finds_nothing_in_an_empty_cell(self):
        self.open("heap.html")
        self.browser.execute_script("""
            const columns = ["a", "b"].map((name) => ({ name, heading: name, kind: "text" }));
            const cells = [["Lookup", "x"], ...Array(11).fill(["Other", null])];
            fill(document.body, tableView({ columns, cells, notes: [] }));""")
        self.find("input").send_keys("u")
        self.assertEqual(self.texts("td:first-child"), ["Lookup"])

    def test_a_subject_of_the_summary_may_be_two_words(self):
        self.open("kernel.html")
        self.assertEqual(self.texts("#summary dt")[:3], ["Program", "Paused", "In pauses"])

    def test_flame_graph_and_dominators_zoom(self):
        self.open("zoo.html")
        for section, name, child in (("#allocations", "add_named", "byte[]"),
                                     ("#dominators", "Zig", "Zag")):
            bar = self.find(f"{section} .icicle button", name)
            chart = self.find(f"{section} .icicle")
            self.assertLess(bar.rect["width"], chart.rect["width"] / 5)
            bar.click()
            self.assertGreater(self.find(f"{section} .icicle button", child).rect["width"],
                               chart.rect["width"] * 0.9)
            self.find(f"{section} .tools button", "Show all").click()
            self.find(f"{section} .icicle button", "Job" if name == "Zig" else "add_jobs")

    def test_thinning_keeps_the_longest_pause_and_the_timeline_zooms(self):
        self.open("long.html")
        canvas = self.find(".timeline")
        middle = 27  # of the time axis, from that of the canvas
        self.point_at(canvas, middle, 100).perform()
        self.find(".tooltip", "777 ms pause at 50.000 s")
        self.find("#timeline .notes", "Of 100,000 pauses, the longest")

        drag = self.point_at(canvas, middle - 60).click_and_hold().move_by_offset(120, 0)
        drag.release().perform()
        start, _, _, end, _ = self.find("#timeline .range", " to ").text.split()
        self.assertTrue(44 < float(start) < 46 and 54 < float(end) < 56, (start, end))
        self.find("#timeline button", "Show all").click()
        self.find("#timeline .range", "Drag")

    def test_a_background_collection_does_not_fold_the_chart_back(self):
        self.open("heap.html")
        layers = self.browser.execute_script("return heapLayers(...arguments)", [
            {"start_ms": 2, "end_ms": 3, "0_before": 10, "0_after": 0},
            {"start_ms": 1, "end_ms": 4, "0_before": 5, "0_after": 0}],
            [{"name": "gen0", "role": "young"}])
        self.assertEqual([(layer["name"], layer["points"]) for layer in layers],
                         [("gen0", [[1, 5], [2, 10], [3, 0], [4, 0]])])

    def test_the_theme_changes(self):
        self.open("zoo.html")
        before = self.find("body").value_of_css_property("background-color")
        self.find("#theme").click()
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), before)


if __name__ == "__main__":
    unittest.main()
