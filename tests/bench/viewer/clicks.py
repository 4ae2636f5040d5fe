"""Times the explorer's clicks on 15 million objects, against a twentieth of the import's time.
A click is all the questions that the page asks for it, and each is timed on its first asking."""

import http.client
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
from typing import Any

BUILD = pathlib.Path(os.environ["BUILD"])
LAST = 2**32 - 1
LARGEST = "-retained_bytes"
Terms = dict[str, Any]


class Clicker:
    def __init__(self, address: str) -> None:
        self.address = urllib.parse.urlsplit(address)
        self.connection = http.client.HTTPConnection(self.address.netloc)
        self.times: dict[str, list[tuple[float, Terms]]] = {}

    def ask(self, name: str, terms: Terms) -> list[Terms]:
        given = {key: term for key, term in terms.items() if term is not None}
        query = urllib.parse.urlencode(given)
        while True:
            self.connection.request("GET", f"{self.address.path}{name}?{query}")
            response = self.connection.getresponse()
            body = response.read()
            if response.status != 200:
                # A snapshot need not have threads, loaders or contents.
                assert name in ("threads", "loaders", "duplicates", "waste"), body
                return []
            page = json.loads(body)
            if "progress" not in page["texts"]:
                table = page["tables"].get("rows", {"columns": [], "cells": []})
                names = [column["name"] for column in table["columns"]]
                return [dict(zip(names, row)) for row in table["cells"]]

    def click(self, kind: str, terms: Terms, **questions: Terms) -> list[Terms]:
        """Gives the rows that answer the first of the questions."""
        start = time.perf_counter()
        answers = [self.ask(name, terms | own) for name, own in questions.items()]
        self.times.setdefault(kind, []).append(((time.perf_counter() - start) * 1000, terms))
        return answers[0]


def open_views(clicker: Clicker) -> None:
    for row in clicker.click("open a view", {}, findings={}):
        if row["route"] is not None:
            clicker.click("follow a finding", {"route": row["route"]}, subject={},
                          objects={"sort": LARGEST, "limit": 25})
    clicker.click("open a view", {}, threads={"limit": 200}, pending={})
    clicker.click("open a view", {}, loaders={}, duplicates={})
    clicker.click("open a view", {}, waste={})
    clicker.click("open a view", {"since": 0}, growth={"limit": 10})
    clicker.click("open a view", {"since": 0}, growth={"limit": 10, "by": "path"})


def open_branches(clicker: Clicker) -> list[str]:
    """Goes down the largest branches, and gives the ids on the way."""
    ids = []
    for row in clicker.click("open a view", {}, dominated={"sort": LARGEST, "limit": 25})[:3]:
        for _ in range(7):
            ids.append(row["id"])
            if not row["opens"]:
                break
            terms: Terms = {"chain": row["chain"], "sort": LARGEST}
            if row["is_head"]:
                terms = {"links": 1}
            row = clicker.click("open a branch", {"select": row["id"]} | terms,
                                dominated={"limit": 25})[0]
    return ids


def open_types(clicker: Clicker) -> list[str]:
    """Opens the commonest types, and gives a large and a small object of each."""
    ids = []
    for row in clicker.click("open a view", {}, types={"sort": "-count"})[:6]:
        terms = {"type": row["number"]}
        order = {"sort": LARGEST, "limit": 25}
        first = clicker.click("open a type", terms, objects=order, subject={}, why={"limit": 30})
        clicker.click("draw paths", terms, picture={})
        clicker.click("turn a page", terms, objects=order | {"offset": row["count"] // 2})
        last = clicker.click("turn a page", terms, objects=order | {"offset": LAST})
        for column in ("-bytes", "id", "-references_in"):
            clicker.click("sort objects", terms | {"sort": column}, objects={"limit": 25})
        ids += [first[0]["id"], last[-1]["id"]]
    return ids


def open_objects(clicker: Clicker, ids: list[str]) -> None:
    for selector in dict.fromkeys(ids):
        terms = {"select": selector}
        clicker.click("open an object", terms, subject={}, members={}, why={"limit": 30},
                      dominated={"sort": LARGEST, "limit": 25}, incoming={"limit": 20},
                      outgoing={"limit": 20})
        for name in ("members", "incoming", "outgoing"):
            clicker.click("turn a page", terms, **{name: {"offset": LAST}})


def list_everything(clicker: Clicker) -> None:
    terms = {"select": "*", "sort": LARGEST, "limit": 25}
    clicker.click("list every object", terms, objects={}, subject={}, types={"limit": 10},
                  why={"limit": 30})
    clicker.click("turn a page", terms, objects={"offset": LAST})


def time_clicks(dump: str) -> None:
    start = time.perf_counter()
    subprocess.run([BUILD / "gcscope", "import", dump, "-o", "heap.gcs"], check=True,
                   capture_output=True)
    imported = time.perf_counter() - start
    with subprocess.Popen([BUILD / "gcscope", "view", "heap.gcs"], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            clicker = Clicker(server.stdout.readline().strip())
            started = time.perf_counter() - start - imported
            open_views(clicker)
            open_objects(clicker, open_branches(clicker) + open_types(clicker))
            list_everything(clicker)
        finally:
            server.terminate()

    budget = imported * 1000 / 20
    print(f"explorer: import {imported:.2f} s, so a click may take {budget:.0f} ms; "
          f"serving after {started:.2f} s")
    for kind, clicks in clicker.times.items():
        times = [ms for ms, _ in clicks]
        print(f"  {kind}: {len(times)} clicks, median {statistics.median(times):.0f} ms, "
              f"slowest {max(times):.0f} ms")
        for ms, terms in clicks:
            if ms > budget:
                print(f"    over: {terms}, {ms:.0f} ms")


def main() -> None:
    dump = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else None
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if not dump:
            subprocess.run([BUILD / "tests/bench/viewer/shop", "3000000", "shop.gcsnap"],
                           check=True)
        time_clicks(dump or "shop.gcsnap")


main()
