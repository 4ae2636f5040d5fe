"""Makes cycles, and prints for each collection its generation and nanoseconds.

With "wait" it first prints a line and reads one. With "fork" a child does the work.
"""
import gc
import os
import sys
import time

rounds = int(sys.argv[1])
if "fork" in sys.argv and os.fork():
    os.wait()
    os._exit(0)
gc.disable()
if "fork" in sys.argv:
    time.sleep(0.3)
if "wait" in sys.argv:
    print("ready", flush=True)
    sys.stdin.readline()

stamps: list[int] = []
gc.callbacks.append(lambda _, info: stamps.extend((info["generation"], time.monotonic_ns())))
before = sum(generation["collections"] for generation in gc.get_stats())
gc.enable()
table: list[object] = [None] * 100_000
for i in range(rounds):
    cycle: list[object] = [i]
    cycle.append(cycle)
    table[i % len(table)] = cycle
gc.disable()

print("before", before)
for i in range(0, len(stamps), 4):
    print("collection", stamps[i], stamps[i + 3] - stamps[i + 1])
sys.stdout.flush()
os._exit(0)
