"""Uses the explorer as a person does. Run by tests/e2e/page.bats, in a folder with
zoo.gcs, which has two snapshots, ladder.gcsnap and app.hprof."""

import pathlib
import subprocess

from selenium.webdriver import Keys
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.ui import Select

from page_case import HOSTILE, PageCase


class ExplorerTest(PageCase):
    # A question that the server refuses is logged too, and some tests ask such.
    expected_log = "status of 400"
    addresses: dict[str, str] = {}

    @classmethod
    def setUpClass(cls) -> None:
        servers = {}
        for file in ("zoo.gcs", "ladder.gcsnap", "app.hprof"):
            servers[file] = cls.enterClassContext(subprocess.Popen(
                ["gcscope", "view", file], text=True, stdout=subprocess.PIPE))
            cls.addClassCleanup(servers[file].terminate)
        for file, server in servers.items():
            assert server.stdout
            cls.addresses[file] = server.stdout.readline().strip()

    def settle(self) -> None:
        self.until(lambda: not self.texts("[aria-busy]"), "an answer never came")

    def open(self, name: str, fragment: str = "") -> None:
        self.browser.get(f"{self.addresses[name]}#{fragment}")
        self.settle()

    def click(self, selector: str, text: str = "") -> None:
        self.settle()
        self.find(selector, text).click()

    def press(self, *keys: str) -> WebElement:
        self.settle()
        return super().press(*keys)

    def search(self, selector: str) -> None:
        self.press("/")
        self.press(selector, Keys.ENTER)

    def focused(self) -> str:
        return self.browser.execute_script("return document.activeElement.innerText")

    def test_it_opens_with_findings_that_lead_to_their_objects(self) -> None:
        self.browser.get(self.addresses["zoo.gcs"].rstrip("/"))
        self.find(".finding h3", "3,000 Job")
        self.assertEqual(self.browser.title, "Findings – zoo.gcs@2 – gcscope")
        self.click(".leads a", "List these objects")
        self.find(".objects .range", "of 3,000")
        self.assertEqual(self.browser.title, "Job on one path – zoo.gcs@2 – gcscope")
        self.click("nav a", "Report")
        self.click("nav a", "Explore")
        self.find("h1", "Types")

    def test_growth_leads_to_objects_and_each_view_names_its_snapshot(self) -> None:
        self.open("zoo.gcs", "view=growth")
        self.find(".growth tr", "Job+2,000")
        self.click(".growth a", "Job")
        self.find(".growth .steps", "the_queue")
        self.find(".objects .notes", "cannot be told from the old")
        self.assertRegex(self.find(".snapshots").text, r"(?s)zoo.gcs@2.*compared with zoo.gcs@1")

        self.click("nav a", "Types")
        self.find(".types tr", "Job3,000")
        Select(self.find(".snapshots select")).select_by_index(0)
        self.find(".types tr", "Job1,000")
        self.click(".types a", "Job")
        self.click(".objects td a")
        self.find(".members", "payload")
        self.find(".snapshots", "zoo.gcs@1")
        self.click(".switch", "picture")
        self.click("svg .node", "Queue")
        self.find("h1", "Queue")
        self.find(".snapshots", "zoo.gcs@1")

    def test_a_list_keeps_its_place_on_more_on_back_and_on_reload(self) -> None:
        self.open("ladder.gcsnap", "select=Box")
        self.click(".objects button", "Last")
        self.find(".range", "59,976 to 60,000 of 60,000")
        self.click(".objects th button", "retained")
        self.find(".range", "1 to 25 of")
        self.find(".pager input").send_keys("55,001", Keys.ENTER)
        self.find(".range", "55,001 to 55,025")
        first_page = self.texts(".objects .id-cell")

        self.click(".objects button", "More")
        self.until(lambda: self.texts(".range") == ["55,001 to 55,075 of 60,000"])
        ids = self.texts(".objects .id-cell")
        self.assertEqual((ids[:25], self.focused()), (first_page, ids[25]))
        scroll = self.browser.execute_script("return scrollY")
        self.assertGreater(scroll, 0)

        self.press(Keys.ENTER)
        self.find("h1", ids[25])
        self.browser.back()
        self.until(lambda: self.texts(".range") == ["55,001 to 55,075 of 60,000"])
        self.assertEqual((self.browser.execute_script("return scrollY"), self.focused()),
                         (scroll, ids[25]))
        self.browser.refresh()
        self.find(".range", "55,001 to 55,075")
        self.assertEqual(self.texts(".objects .id-cell"), ids)

    def test_the_dominator_tree_folds_lists_and_works_by_keyboard(self) -> None:
        self.open("zoo.gcs", "view=dominators")
        self.find(".list-tools input").send_keys(Keys.TAB)
        self.assertRegex(self.focused(), r"the_queue\s+Queue")
        self.press(Keys.RIGHT)
        self.press(Keys.DOWN)
        self.assertRegex(self.focused(), r"payload\s+Job\s+linked list by next")
        self.press(Keys.RIGHT)
        self.find(".more", "2,975 more of 3,000")
        self.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
        self.assertRegex(self.focused(), r"^1.0 KB[\s\S]*link 2\s+Job")
        self.press(Keys.DOWN)
        self.assertRegex(self.focused(), r"payload\s+byte\[\]")
        self.assertEqual(len(self.texts(".tree [tabindex='0']")), 1)
        self.press(Keys.ENTER)
        self.find("h1", "byte[] 0x")
        self.browser.back()
        self.find("h1", "Dominators")
        self.press(Keys.LEFT)
        self.assertIn("link 2", self.focused())
        self.click(".more")
        self.find(".more", "2,875 more")

    def test_the_inspector_pairs_keys_with_values_and_numbers_elements(self) -> None:
        self.open("app.hprof", "select=CustomerIndex")
        self.click(".objects td a")
        self.click(".members tr a.id")
        self.find(".value", "2,001 entries")
        self.find(".members input").send_keys('customer-1234"')
        self.until(lambda: self.texts(".members .name-cell") == ['"customer-1234"'])
        self.click("button.opener")
        self.find(".inner tr", "id1234long")

        self.search("HeapGen$Product[]")
        self.find("h1", "Product[]")
        self.click(".objects td a")
        self.find(".members .range", "1 to 50 of 301")
        self.assertEqual(self.texts(".members .name-cell"), [f"[{i}]" for i in range(50)])
        self.find(".members th:last-child button").send_keys(Keys.TAB)
        self.press(Keys.END, Keys.UP, Keys.ENTER)
        self.find(".inner tr", "id48long")

    def test_search_takes_the_selectors_of_the_command_line(self) -> None:
        self.open("app.hprof")
        for selector, place, text in (("*$Audit*", ".types", "HeapGen$AuditTrail"),
                                      ("String", "h1", "java.lang.String"),
                                      ("class HeapGen", ".members", "static audit"),
                                      ("Custmer", ".failure", "did you mean")):
            self.search(selector)
            self.find(place, text)
        self.search("Catalog")
        address = self.find(".objects td a").text
        self.search(address.upper())
        self.find("h1", f"HeapGen$Catalog {address}")

    def test_threads_loaders_and_sql(self) -> None:
        self.open("app.hprof", "view=threads")
        self.click(".thread a", "main")
        self.find("h1", "Thread main")
        self.find(".threads tr", "HeapGen.main")
        self.click("nav a", "Loaders")
        self.find(".loaders tr", "AppClassLoader")

        self.click("nav a", "SQL")
        box = self.find("textarea")
        box.send_keys("SELECT id, field(id, 'name') FROM objects WHERE type LIKE '%$Customer' "
                      "ORDER BY field(id, 'id')", Keys.CONTROL, Keys.ENTER)
        self.click(".result button", "Next")
        self.find(".result tbody tr:first-child", "customer-100")
        self.click(".result a")
        self.find(".members tr", '"customer-100"')

    def test_only_views_with_something_to_show_are_offered(self) -> None:
        self.open("app.hprof")
        self.assertEqual(self.texts("nav a"), ["Findings", "Types", "Dominators", "Threads",
                                               "Loaders", "Waste", "SQL", "Report"])
        self.open("zoo.gcs")
        self.assertEqual({"Growth", "Loaders"} & set(self.texts("nav a")), {"Growth"})

    def test_the_first_query_is_about_the_snapshot_that_is_shown(self) -> None:
        self.open("zoo.gcs", "view=sql&snapshot=0")
        self.click("button", "Run")
        self.find(".result tr", "Job1000")

    def test_a_path_unfolds_and_a_listed_object_opens_in_place(self) -> None:
        self.open("app.hprof", "select=Customer")
        self.assertNotIn("HashMap$Node", self.find(".path").text)
        self.click(".switch", "Every step")
        self.find(".path", "HashMap$Node")
        self.click(".objects button.opener")
        self.find(".objects .inner tr", '"customer-')

    def test_a_size_is_rounded_as_the_commands_do(self) -> None:
        self.open("app.hprof")
        self.assertEqual(self.browser.execute_script(
            "return [160000, 160512, -160000, 160001].map((bytes) => format('bytes', bytes))"),
            ["156.2 KB", "156.8 KB", "-156.2 KB", "156.3 KB"])

    def test_a_slow_answer_shows_progress_and_can_be_stopped(self) -> None:
        self.open("zoo.gcs", "view=sql")
        self.find("textarea").send_keys(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n) SELECT max(i) FROM n",
            Keys.CONTROL, Keys.ENTER)
        self.find(".status progress")
        self.find(".status button", "Stop").click()
        self.click("nav a", "Types")
        self.find(".types a", "Job")

    def test_names_stay_text(self) -> None:
        self.open("zoo.gcs", "view=types")
        self.find(".types input").send_keys("onerror")
        self.until(lambda: self.texts(".types td a") == [HOSTILE])
        self.click(".types td a")
        self.find("h1", HOSTILE)
        self.find(".path a", HOSTILE)
        self.click(".switch", "picture")
        self.find("svg text", HOSTILE)

    def test_a_narrow_screen_does_not_scroll_sideways(self) -> None:
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.addCleanup(self.browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        for fragment in ("view=findings", "view=dominators", "select=class HeapGen"):
            self.open("app.hprof", fragment)
            self.assertLessEqual(
                self.browser.execute_script("return document.documentElement.scrollWidth"), 390)

    def test_written_over_dump_is_said_even_in_a_view_that_was_kept(self) -> None:
        """The tests run in order of name, and this one has to be the last that reads the dump."""
        self.open("app.hprof", "view=types")
        self.click(".types a")
        self.find(".objects td")
        self.assertEqual(self.texts(".warning"), [])
        pathlib.Path("app.hprof").write_bytes(b"")
        self.browser.back()
        self.find("h1", "Types")
        self.find(".warning", "app.hprof has been written over")
