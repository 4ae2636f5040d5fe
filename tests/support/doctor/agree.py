"""Runs every command that reads a file, and checks that figures which should agree do agree.

Usage: agree.py FILE [OPTION...]. The options are --process, --from and --to.
"""
import json
import math
import re
import subprocess
import sys
import tempfile
from typing import Any

Answer = dict[str, Any]
NOT_RECORDED, INCOMPLETE = 2, 3


class Input:
    def __init__(self, path: str, options: list[str]) -> None:
        self.path, self.options = path, options
        self.compared = self.failed = 0

    def run(self, command: str, *arguments: str) -> str | None:
        """The command's output, or None if the file does not have what it is about."""
        done = subprocess.run(["gcscope", command, self.path, *arguments, *self.options],
                              capture_output=True, text=True, check=False)
        if done.returncode == NOT_RECORDED and re.search("has no|does not record", done.stderr):
            return None
        if done.returncode not in (0, INCOMPLETE):
            sys.exit(f"{command} {self.path}: status {done.returncode}: {done.stderr}")
        return done.stdout

    def ask(self, command: str, *arguments: str) -> Answer:
        return json.loads(self.run(command, *arguments, "--format", "json", "--limit", "0") or "{}")

    def holds(self, what: str, is_true: bool) -> None:
        self.compared += 1
        if not is_true:
            self.failed += 1
            print(f"{self.path} {' '.join(self.options)}: {what}")

    def same(self, what: str, *figures: float | None) -> None:
        first = figures[0] or 0
        self.holds(f"{what}: {figures}",
                   all(math.isclose(first, other or 0, rel_tol=1e-5, abs_tol=1e-3)
                       for other in figures))


def total(rows: list[Answer], column: str) -> float:
    return sum(row[column] or 0 for row in rows)


def check_pauses(file: Input, summary: Answer, findings: dict[str, Answer]) -> None:
    pauses = file.ask("pauses")
    if not pauses.get("rows") or not summary["pauses"]:
        return
    *groups, everything = [row for row in pauses["rows"] if row["generation"] != "snapshot"]
    own = [row for row in file.ask("collections")["rows"] if row["reason"] != "Snapshot"]
    budget = json.loads(file.run("check", "--max-pause", "1h", "--format", "json") or "")["rows"][0]

    file.same("pauses", summary["pauses"], everything["pauses"], total(groups, "pauses"))
    file.same("time paused", summary["pause_ms"], everything["total_ms"], total(groups, "total_ms"))
    file.same("longest pause", summary["max_pause_ms"], everything["max_ms"], budget["measured"],
              max(row["max_ms"] or 0 for row in groups))
    file.same("collections", len(own), everything["collections"], total(groups, "collections"))
    if findings["pause-share"]["verdict"] == "found":
        file.same("cost of pause-share", summary["pause_ms"], findings["pause-share"]["cost_ms"])
        share = re.search(r"([\d.]+)% of that", findings["pause-share"]["evidence"])
        most = max(row["total_ms"] or 0 for row in groups) / everything["total_ms"]
        file.holds("the costliest kind", not share or abs(float(share[1]) - 100 * most) < 0.06)

    with tempfile.TemporaryDirectory() as folder:
        file.run("report", "-o", f"{folder}/page.html")
        with open(f"{folder}/page.html", encoding="utf-8") as page:
            data = json.loads(re.findall(r'id="data"[^>]*>(.*?)</script>', page.read(), re.S)[0])
    longest = data["tables"]["longest"]
    column = [column["name"] for column in longest["columns"]].index("pause_ms")
    file.same("longest pause, on the page", summary["max_pause_ms"], longest["cells"][0][column])

    # A stretch of time may have one pause of a collection, and not another.
    if "--from" in file.options:
        return
    # Two collections may share a pause, and each then has only its own part of it.
    by_collection = total(own, "pause_ms")
    if any(row["kind"] == "background" for row in own):
        file.holds("collections pause for too long", by_collection <= summary["pause_ms"] + 1e-3)
    else:
        file.same("time paused, by collection", summary["pause_ms"], by_collection)
        file.same("longest pause, by collection", summary["max_pause_ms"],
                  max(row["pause_ms"] for row in own))


def check_allocations(file: Input, summary: Answer) -> None:
    sums = [total(file.ask("allocations", "--by", key).get("rows", []), "bytes")
            for key in ("type", "site", "stack")]
    if not sums[0]:
        return
    file.same("bytes allocated", *sums)
    if not summary["allocated_is_exact"]:
        file.same("bytes allocated, in the report", sums[0], summary["allocated_bytes"])


def check_heap(file: Input, report: Answer, has_timeline: bool) -> None:
    types = file.ask("types").get("rows")
    if not types:
        return
    heap_bytes = total(types, "bytes")
    file.same("heap", heap_bytes, total(report["types" if has_timeline else "rows"], "bytes"))
    owners = file.ask("dominators", "--depth", "1")["rows"]
    file.same("heap, by owner", heap_bytes, total(owners, "retained_bytes"))
    file.same("objects of a type", types[0]["count"],
              len(file.ask("objects", types[0]["name"])["rows"]))
    file.holds("suspects", file.ask("leaks")["rows"] == report.get("leaks", []))
    file.holds("waste", total(file.ask("waste").get("rows", []), "wasted_bytes") <= heap_bytes)
    file.holds("why", bool(file.ask("why", types[0]["name"])["rows"]))
    file.same("growth since itself", 0, len(file.ask("diff", file.path)["rows"]))


def main() -> None:
    file = Input(sys.argv[1], sys.argv[2:])
    report = file.ask("report")
    verdicts = file.ask("doctor")["rows"]
    has_timeline = "pauses" in report["rows"][0]

    found = [row for row in verdicts if row["verdict"] == "found"]
    file.holds("the report's findings are the doctor's", report.get("findings", []) == found)
    file.holds("an address is blamed", not any(re.match(r"0x|\(type 0x", row["blame"] or "")
                                               for row in found))
    if any(row["rule"] == "pinning" for row in found):
        file.holds("pins strand what is not recorded",
                   "Not recorded: stranded" not in (file.run("report") or ""))
    if has_timeline:
        summary = report["rows"][0]
        check_pauses(file, summary, {row["rule"]: row for row in verdicts})
        check_allocations(file, summary)
        segments = file.ask("segments").get("rows", [])
        file.same("most committed", summary["peak_committed_bytes"],
                  max((row["committed_bytes"] or 0 for row in segments), default=0))
    if "--from" not in file.options:
        check_heap(file, report, has_timeline)
    print(f"{file.compared} comparisons, of which {file.failed} failed")
    sys.exit(file.failed > 0 or file.compared < 4)


main()
