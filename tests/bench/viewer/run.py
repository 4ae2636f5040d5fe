"""Times the pictures and the report on 15 million objects and on a million collections."""

import os
import pathlib
import subprocess
import sys
import tempfile
import time

from browser import open_browser

BUILD = pathlib.Path(os.environ["BUILD"])
MANY_COLLECTIONS = pathlib.Path("tests/support/pages/many-collections.sql").read_text()
SHOP = BUILD / "tests/bench/viewer/shop"


def timed(*arguments):
    start = time.perf_counter()
    subprocess.run([BUILD / "gcscope", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def time_page(browser, recording):
    made = timed("report", recording, "-o", "page.html")
    page = pathlib.Path("page.html").resolve()
    browser.get("about:blank")
    start = time.perf_counter()
    browser.get(page.as_uri())
    browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    print(f"report of {recording}: made in {made:.2f} s, {page.stat().st_size / 1e6:.2f} MB, "
          f"drawn {time.perf_counter() - start:.2f} s after opening")


def time_heap(browser, dump):
    imported = timed("import", dump, "-o", "heap.gcs")
    print(f"import: {imported:.2f} s")
    for view, selector in (("dominators", []), ("types", []), ("paths", ["*"]), ("object", ["*"])):
        seconds = timed("graph", "heap.gcs", *selector, "--view", view, "-o", "x.svg")
        print(f"graph --view {view}: {seconds:.2f} s, {seconds / imported:.0%} of the import")
    time_page(browser, "heap.gcs")


def main():
    dump = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else None
    with tempfile.TemporaryDirectory() as folder, open_browser() as browser:
        os.chdir(folder)
        if not dump:
            subprocess.run([SHOP, "3000000", "shop.gcsnap"], check=True)
        time_heap(browser, dump or "shop.gcsnap")

        timed("record", "-o", "collections.gcs", "--", SHOP, "1000", "small.gcsnap")
        subprocess.run(["sqlite3", "-cmd", ".parameter set :count 1000000", "collections.gcs"],
                       input=MANY_COLLECTIONS, text=True, check=True)
        time_page(browser, "collections.gcs")


main()
