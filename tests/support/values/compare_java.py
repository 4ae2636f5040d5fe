#!/usr/bin/env python3
"""Checks that `gcscope inspect` gives each collection as Contents.java printed it.

    compare_java.py DUMP PRINTED
"""

import json
import subprocess
import sys
from typing import Any

Row = dict[str, Any]


def inspect(dump: str, *arguments: str) -> Row:
    command = ["gcscope", "inspect", dump, *arguments, "--format", "json"]
    answer: Row = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return answer


def shown_item(row: Row, is_map: bool) -> Any:
    if not is_map:
        return row["value"]
    has_plain_key = row["name"] != f"{row['key_type']} {row['key_id']}"
    return [row["name"] if has_plain_key else "?", row["value"]]


def printed_item(item: Any, is_map: bool) -> Any:
    """A row's name is always a text."""
    if not is_map or isinstance(item[0], str):
        return item
    return [json.dumps(item[0]), item[1]]


def faults_of(dump: str, case: Row, row: Row, members: list[Row]) -> list[str]:
    is_map = case["is_map"]
    expected = [printed_item(item, is_map) for item in case["items"]]
    shown = [shown_item(member, is_map) for member in members]
    faults = []
    if not row["value"] or row["value"].split()[0] != f"{len(expected):,}":
        faults.append(f"its size is {row['value']}, not {len(expected)}")
    indexes = [f"[{i}]" for i in range(len(shown))]
    if not is_map and [member["name"] for member in members] != indexes:
        faults.append("its indices are wrong")
    if len(expected) >= 40:
        page = inspect(dump, row["id"], "--offset", "31", "--limit", "5")["rows"]
        if [shown_item(member, is_map) for member in page] != shown[31:36]:
            faults.append("a page differs from the whole")
    if not case["ordered"]:
        shown.sort(key=repr)
        expected.sort(key=repr)
    if shown != expected:
        faults.append(f"it has {shown}, not {expected}")
    return faults


def main(dump: str, printed: str) -> int:
    found: dict[str, tuple[Row, list[Row]]] = {}
    members: list[Row] = []
    for row in inspect(dump, "Contents$Cases", "--depth", "2")["rows"]:
        if row["depth"] == 0:
            members = []
            found[row["name"]] = row, members
        else:
            members.append(row)
    local_map = next(row for row in found["threadLocals"][1] if row["name"] == "threadLocals")
    found["threadLocals"] = local_map, inspect(dump, local_map["id"])["rows"]

    with open(printed, encoding="ascii") as lines:
        cases = [json.loads(line) for line in lines]
    faults = [f"{case['name']}: {fault}" for case in cases
              for fault in faults_of(dump, case, *found[case["name"]])]
    print("\n".join(faults) or f"{len(cases)} collections agree")
    return 1 if faults or len(cases) < 100 else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
