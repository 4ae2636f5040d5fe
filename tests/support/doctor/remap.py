"""remap.py used|untouched RECORDING: maps and unmaps a megabyte 1,500 times."""
import mmap
import sqlite3
import sys
import time


def await_reading():
    """Returns once the recorder has counted this process's page faults again."""
    since_ns = time.time_ns()
    latest = "SELECT max(start_unix_ns + time_ns) FROM memory JOIN processes ON id = process"
    recording = sqlite3.connect(sys.argv[2], timeout=60)
    while (recording.execute(latest).fetchall()[0][0] or 0) < since_ns:
        time.sleep(0.02)


contents = bytes(1 << 20)
for _ in range(1500):
    with mmap.mmap(-1, len(contents), mmap.MAP_PRIVATE) as buffer:
        if sys.argv[1] == "used":
            buffer.write(contents)
await_reading()
