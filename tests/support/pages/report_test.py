"""Reads the report as a person does, in a folder that make-reports has filled. The figures that
these tests expect of a GC log are those that the JVM wrote in it."""

import re

from selenium.webdriver import Keys

from page_case import HOSTILE, PageCase


class FindingsTest(PageCase):
    def explanation(self, selector: str, text: str) -> dict[str, str]:
        """The lines of the element that holds the text, by their headings."""
        return dict(self.browser.execute_script(
            """return [...arguments[0].querySelectorAll("dt")].map(
                   (dt) => [dt.textContent, dt.nextSibling.textContent])""",
            self.find(selector, text)))

    def test_findings_come_first_and_nothing_is_loaded(self) -> None:
        self.open("zoo.html")
        self.assertEqual(self.texts("nav a"), [
            "Findings", "Summary", "Timeline", "Pauses", "Allocations", "Segments", "Dominators",
            "Leak suspects", "Types"])
        self.assertEqual(
            self.browser.execute_script("return performance.getEntriesByType('resource')"), [])
        self.assertRegex(self.explanation(".suspect", "Queue")["Made at"], r"\(zoo\.c:\d+\)")

    def test_a_finding_leads_from_its_holder_to_a_fix(self) -> None:
        self.open("heap.html")
        lines = self.explanation(".finding", "3,000 Job hold 3.0 MB")
        self.assertEqual(list(lines),
                         ["Held by", "Weight in", "Evidence", "Cause", "Fix", "See more"])
        self.assertRegex(lines["Held by"], "^static the_queue Queue")
        self.assertRegex(lines["See more"], "^gcscope why .*after.gcsnap")
        self.assertEqual(self.all(".health"), [])
        self.find("#findings a", "Leak suspects").click()
        self.find("#suspects summary", "Queue holds 3.0 MB")
        self.find("#suspects svg text", "static the_queue")

    def test_a_healthy_run_says_so(self) -> None:
        self.open("serial-8.html")
        self.find("#findings .health.good", "This run is healthy")
        self.assertEqual(self.all(".finding"), [])
        self.find(".rules summary", "clear").click()
        self.find(".rules dt", "pause-share")

    def test_a_run_whose_pauses_cannot_be_judged_is_not_called_healthy(self) -> None:
        self.open("serial-8.html")
        self.browser.execute_script("""
            const page = embeddedPage();
            page.tables.rules.cells.find((row) => row[0] === "pause-share")[1] = "unknown";
            document.querySelector(".health").replaceWith(healthView(page));""")
        self.find(".health:not(.good)", "Whether it pauses too much is not decided.")

    def test_no_backtick_is_shown_unless_a_name_has_it(self) -> None:
        for name in ("heap.html", "crowded-8.html", "dumps.html"):
            self.open(name)
            self.assertNotIn("`", self.texts("main")[0], name)
            self.assertTrue(self.all("main code"))
        self.browser.execute_script(
            "fill(document.body, el('p', {}, ...sentence(arguments[0])))",
            f"List`1 and Map`2 hold {HOSTILE}; run `gcscope why a List`1` or `b`.")
        self.assertEqual(self.texts("code"), ["gcscope why a List`1", "b"])
        self.find("p", f"List`1 and Map`2 hold {HOSTILE}; run")

    def test_sections_without_data_are_left_out(self) -> None:
        self.open("heap.html")
        self.assertEqual(self.texts("nav a"),
                         ["Findings", "Segments", "Dominators", "Leak suspects", "Types"])
        self.assertTrue(self.all("#segments .pin"))

    def test_a_subject_of_the_summary_may_be_two_words(self) -> None:
        self.open("kernel.html")
        self.assertEqual(self.texts("#summary dt")[:3], ["Program", "Paused", "In pauses"])

    def test_the_theme_changes(self) -> None:
        self.open("heap.html")
        before = self.find("body").value_of_css_property("background-color")
        self.find("#theme").click()
        self.assertNotEqual(self.find("body").value_of_css_property("background-color"), before)


class TablesTest(PageCase):
    NAMES = "#types .type-name"

    def filter(self, text: str) -> list[str]:
        self.find("#types input").send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        return self.texts(self.NAMES)

    def test_tables_sort(self) -> None:
        self.open("heap.html")
        self.find("#types th button", "retained").click()
        self.assertEqual(self.texts(self.NAMES)[:3], ["byte[]", "Queue", "Job"])
        self.find("#types th button", "retained").click()
        self.assertEqual(set(self.texts(self.NAMES)[:2]), {"Child", "Pinned"})
        self.find("#types .foot button").click()
        self.assertLessEqual({HOSTILE, "<!--<script>", "\\x1b[2J\\x07\\x0d\\x0a"},
                             set(self.texts(self.NAMES)))
        self.assertLessEqual(max(map(len, self.texts(self.NAMES))), 300)

    def test_a_filter_matches_what_is_displayed(self) -> None:
        self.open("heap.html")
        self.assertEqual(self.filter("ZI"), ["Zig"])
        self.assertEqual(self.filter("3,000"), ["Job"])
        self.assertEqual(set(self.filter("3.0 mb")), {"Job", "Queue"})
        self.assertEqual(self.filter("3000"), [])

    def test_a_filter_finds_nothing_in_an_empty_cell(self) -> None:
        self.open("heap.html")
        self.browser.execute_script("""
            const columns = ["a", "b"].map((name) => ({ name, heading: name, kind: "text" }));
            const cells = [["Lookup", "x"], ...Array(11).fill(["Other", null])];
            fill(document.body, reportTableView({ columns, cells, notes: [] }));""")
        self.find("input").send_keys("u")
        self.assertEqual(self.texts("td:first-child"), ["Lookup"])

    def test_a_type_leads_to_its_path_from_the_roots(self) -> None:
        self.open("zoo.html")
        self.find(self.NAMES, "Job").click()
        self.assertEqual(self.texts(".type-paths li"),
                         ["static the_queue Queue", "payload Job ×3,000"])
        self.find(".type-paths dd", "(zoo.c:")
        self.find(self.NAMES, "Job").click()
        self.assertEqual(self.all(".type-paths"), [])

        self.filter("onerror")
        self.find(self.NAMES, HOSTILE).click()
        self.find(".type-paths .objects", HOSTILE)
        self.assertTrue(self.texts(".type-paths code")[0].endswith(f" '{HOSTILE}'"))


class IcicleTest(PageCase):
    def test_flame_graph_and_dominators_zoom(self) -> None:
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

    def test_a_search_counts_its_matches_and_finds_the_smallest_frames(self) -> None:
        self.open("hay.html")
        search = self.find("#allocations input")
        search.send_keys("needle")
        # The inner one's 2 KB lie within the outer one's 3 KB.
        self.find(".matches", "2 matches, with about 3.0 KB")
        self.assertEqual([bar.rect["width"] >= 4 for bar in self.all(".match")], [True, True])
        search.send_keys(Keys.ENTER, Keys.ENTER)
        self.find(".matches", "2 of 2 matches")
        self.assertGreater(self.find(".match", "needle_inner").rect["width"], 1000)
        search.send_keys("s")
        self.find(".matches", "No match")

    def test_only_estimates_are_called_so(self) -> None:
        self.open("hay.html")
        self.find(".icicle small", "about 429.2 MB")
        self.find("#allocations .notes", "estimate from samples")
        self.open("zoo.html")
        self.assertNotIn("about", self.texts("#allocations .icicle")[0])
        self.find("#dominators .notes", "In all: ")


class TimelineTest(PageCase):
    def test_each_collector_has_its_own_spaces_cycles_and_causes(self) -> None:
        self.open("g1-17.html")
        self.assertEqual(self.texts("#timeline .legend span")[:3], ["eden", "survivor", "old"])
        self.assertLessEqual({"concurrent cycles ×8", "Evacuation Failure ×9"},
                             set(self.texts(".timeline .lane")))
        self.find(".timeline .lane", "cause: G1 Evacuation Pause")
        self.find("#timeline .legend span", "Concurrent Mark")
        self.assertTrue(self.all(".timeline .phase0")[0].get_attribute("d"))

        self.open("zgc-17.html")
        self.assertEqual(self.texts("#timeline .legend span")[0], "heap")
        self.find(".timeline .lane", "allocation stalls, in which a thread waited ×13")

    def test_the_floor_is_drawn_against_the_limit(self) -> None:
        self.open("crowded-8.html")
        # The last full collection leaves 50,697 KB of 64 MB.
        self.assertRegex(self.texts("#timeline .notes")[-1], r"49\.5 MB at .*, which is 77\.4% of")
        self.find(".timeline text", "heap's limit: 64.0 MB")
        zero, limit, floor = self.browser.execute_script("""
            const [zero, limit, floor] = [".grid", ".limit", ".line.floor"].map(
                (name) => document.querySelector(`.timeline ${name}`));
            return [zero, limit, floor].map((path) => path.getPointAtLength(1e9).y);""")
        self.assertAlmostEqual((zero - floor) / (zero - limit), 0.774, 2)

    def test_thinning_keeps_the_longest_pause_and_the_timeline_zooms(self) -> None:
        self.open("long.html")
        chart = self.find(".timeline")
        middle = 27  # of the time axis, from that of the chart
        self.point_at(chart, middle, 100).perform()
        self.find(".tooltip", "777 ms pause at 50.000 s")
        self.find("#timeline .notes", "Of 100,000 pauses, the longest")

        drag = self.point_at(chart, middle - 60).click_and_hold().move_by_offset(120, 0)
        drag.release().perform()
        start, end = map(float, re.findall(r"[\d.]+", self.find("#timeline .range", " to ").text))
        self.assertTrue(44 < start < 46 and 54 < end < 56, (start, end))
        self.find("#timeline button", "Show all").click()
        self.find("#timeline .range", "Drag")

    def test_a_background_collection_does_not_fold_the_chart_back(self) -> None:
        self.open("heap.html")
        layers = self.browser.execute_script("return heapLayers(...arguments)", [
            {"start_ms": 2, "end_ms": 3, "0_before": 10, "0_after": 0},
            {"start_ms": 1, "end_ms": 4, "0_before": 5, "0_after": 0},
            {"start_ms": 5, "end_ms": 6, "0_before": None, "0_after": None}],
            [{"name": "gen0", "role": "young"}])
        self.assertEqual([(layer["name"], layer["points"]) for layer in layers],
                         [("gen0", [[1, 5], [2, 10], [3, 0], [4, 0]])])

    def test_two_runs_are_compared_on_the_same_scales(self) -> None:
        self.open("runs.html")
        self.assertEqual(self.texts("nav a")[:2], ["Findings", "Comparison"])
        self.find("#comparison dt", "Gone")
        self.find("#comparison dd", "The heap is too small")
        self.assertRegex(self.find(".compared tr", "Share of the time paused").text,
                         r"74\.8% .* better")
        before, after = (self.texts(f"#timeline .whole:nth-of-type({n}) text.end") for n in (2, 3))
        self.assertIn("100 ms", before)
        self.assertEqual(*([text for text in side if ":" not in text] for side in (before, after)))

    def test_two_dumps_are_compared_by_type(self) -> None:
        self.open("dumps.html")
        self.assertRegex(self.texts(".finding h3")[0], "Job.*up from")
        self.assertIn("+2,000", self.find("#comparison tr", "Job").text)
        self.find("#comparison .type-name", "Job").click()
        self.find("#comparison .steps", "the_queue")
