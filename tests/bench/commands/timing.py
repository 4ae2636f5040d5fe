"""Runs commands and measures them."""

import collections
import os
import re
import shlex
import subprocess
import sys
import time

from sources import BUILD

CLOCK = os.environ.get("CLOCK", "wall") + "_ms"
ROUNDS, ONE_ROUND_MS = 3, 100  # what takes longer is not repeated

Timing = collections.namedtuple("Timing", "ms peak_mb output_bytes")


def time_once(command):
    with subprocess.Popen([BUILD / "tests/bench/measure", *command], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        counted = subprocess.run(["wc", "-c"], stdin=process.stdout, capture_output=True,
                                 check=True)
        messages = process.stderr.read().decode()
    if process.returncode not in ((0, 1, 3) if "check" in command else (0, 3)):
        sys.exit(f"status {process.returncode} from {shlex.join(map(str, command))}:\n{messages}")
    figures = dict(re.findall(r"^(\w+)=([\d.]+)$", messages, re.MULTILINE))
    return Timing(float(figures[CLOCK]), float(figures["peak_mb"]), int(counted.stdout))


def time_until(command, text):
    """For a command that does not end: until it has shown the text on its terminal."""
    screen, terminal = os.openpty()
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=subprocess.DEVNULL,
                          env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while text not in shown:
            shown += os.read(screen, 65536)
        wall_ms = (time.perf_counter() - start) * 1000
        process.terminate()
        usage = os.wait4(process.pid, 0)[2]
    os.close(screen)
    cpu_ms = (usage.ru_utime + usage.ru_stime) * 1000
    return Timing(cpu_ms if CLOCK == "cpu_ms" else wall_ms, usage.ru_maxrss / 1024, 0)


def best_time(command):
    def once():
        if "view" in command or "top" in command:
            return time_until(command, b"http://" if "view" in command else b"lisp")
        return time_once(command)

    timings = [once()]
    while len(timings) < ROUNDS and timings[0].ms < ONE_ROUND_MS:
        timings.append(once())
    return min(timings)
