#!/usr/bin/env python3
"""Copies an HPROF dump, with one field of one object changed.

    set_field.py RECORDING DUMP COPY ID OBJECT_PATH FIELD NEW

NEW is an int, or the path to an object. Both paths start from the object ID. The field is found by
its present value, so that must differ from the values of the object's other fields.
"""

import json
import pathlib
import struct
import subprocess
import sys
from typing import Any

INSTANCE_HEAD_BYTES = 25


def ask(recording: str, query: str) -> Any:
    command = ["gcscope", "sql", recording, f"SELECT ({query}) AS answer", "--format", "json"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output)["rows"][0]["answer"]


def encoded(value: int | str) -> bytes:
    return struct.pack(">i", value) if isinstance(value, int) else struct.pack(">Q", int(value, 16))


def main(recording: str, dump: str, copy: str, start: str, path: str, field: str, new: str) -> None:
    owner = ask(recording, f"field('{start}', '{path}')")
    old = encoded(ask(recording, f"field('{owner}', '{field}')"))
    offset = ask(recording, f"SELECT file_offset FROM objects WHERE id = '{owner}'")
    data = bytearray(pathlib.Path(dump).read_bytes())
    place = data.index(old, offset + INSTANCE_HEAD_BYTES)
    value = int(new) if new.isdigit() else ask(recording, f"field('{start}', '{new}')")
    data[place:place + len(old)] = encoded(value)
    pathlib.Path(copy).write_bytes(data)


if __name__ == "__main__":
    main(*sys.argv[1:])
