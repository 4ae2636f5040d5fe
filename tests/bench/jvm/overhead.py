#!/usr/bin/env python3
"""overhead.py [KIND...]: how much default recording slows a JVM, for each kind of Work.java.

Two JVMs differ by more than the cost that is sought, so one warm JVM does equal stretches of work
with and without `record -p`, in turns. Starting Flight Recorder for the first time is a fixed cost,
which is given apart. The variables PAIRS and SECONDS_EACH set the stretches' number and length.
"""

import math
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", "build"))
PAIRS = int(os.environ.get("PAIRS", "16"))
SECONDS_EACH = float(os.environ.get("SECONDS_EACH", "1"))
WARM_UP_SECONDS = float(os.environ.get("WARM_UP_SECONDS", "8"))


class Worker:
    def __init__(self, kind: str) -> None:
        classes = str(BUILD / "tests/bench/jvm")
        command = ["java", "-Xms512m", "-Xmx512m", "-cp", classes, "Work", kind]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def milliseconds_for(self, rounds: int) -> float:
        assert self.process.stdin and self.process.stdout
        print(rounds, file=self.process.stdin)
        return float(self.process.stdout.readline())

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def settle(self) -> None:
        """Waits until the JVM has finished what attaching or leaving has set off."""
        before = -1.0
        while before != (before := self.cpu_seconds()):
            time.sleep(0.1)


@contextmanager
def recording(worker: Worker, folder: str) -> Iterator[None]:
    command = [str(BUILD / "gcscope"), "record", "--force", "-o", f"{folder}/run.gcs"]
    pid = worker.process.pid
    with subprocess.Popen([*command, "-p", str(pid)], stderr=subprocess.DEVNULL) as recorder:
        descriptors = Path(f"/proc/{recorder.pid}/fd")
        while not any(os.path.realpath(fd).endswith(".jfr") for fd in descriptors.iterdir()):
            time.sleep(0.02)
        worker.settle()
        yield
        recorder.send_signal(signal.SIGINT)
    worker.settle()


def measure(kind: str, folder: str) -> None:
    worker = Worker(kind)
    worker.milliseconds_for(1)
    worker.settle()
    start_cpu = worker.cpu_seconds()
    with recording(worker, folder):
        start_cpu = worker.cpu_seconds() - start_cpu
    rounds, end = 1, time.monotonic() + WARM_UP_SECONDS
    while time.monotonic() < end:
        rounds = max(1, round(rounds * SECONDS_EACH * 1000 / worker.milliseconds_for(rounds)))

    # Each recorded stretch lies between two plain ones, which cancels a drift of the speed.
    plain, slower = worker.milliseconds_for(rounds), []
    for _ in range(PAIRS):
        with recording(worker, folder):
            recorded = worker.milliseconds_for(rounds)
        earlier, plain = plain, worker.milliseconds_for(rounds)
        slower.append(100 * (2 * recorded / (earlier + plain) - 1))
    worker.process.communicate()

    slower.sort()
    rank = max(int((PAIRS + 1) / 2 - 0.98 * math.sqrt(PAIRS)), 1)  # of the bounds, by the sign test
    low, high = slower[rank - 1], slower[-rank]
    verdict = "met" if high <= 2 else "MISSED" if low > 2 else "too noisy to tell"
    median = statistics.median(slower)
    print(f"{kind:<10}{median:+7.1f}%{low:+7.1f}%{high:+7.1f}%{start_cpu:14.2f} s  {verdict}")


def main() -> None:
    print(f"{'workload':<10}{'slower':>8}{'from':>8}{'to':>8}{'CPU to start':>16}")
    with tempfile.TemporaryDirectory() as folder:
        for kind in sys.argv[1:] or ["cache"]:
            measure(kind, folder)
    print("The target is at most 2% slower. From and to are 95% bounds.")


main()
