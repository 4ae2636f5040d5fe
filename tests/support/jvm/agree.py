#!/usr/bin/env python3
"""agree.py [--collector NAME] JDK...: checks gcscope against `jfr print`, under each collector.

One JVM writes a GC log and a Flight Recorder file while gcscope records it. The pauses from each of
the three must be those that `jfr print` finds in the file: all of them, in order, with no other in
between. The file's must be equal to the microsecond. The JVM times a pause once for its log and
once for Flight Recorder, so the others only have to be close.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["BUILD"])
COLLECTORS = {
    "Serial": ["-XX:+UseSerialGC"],
    "Parallel": ["-XX:+UseParallelGC"],
    "CMS": ["-XX:+UseConcMarkSweepGC"],
    "G1": ["-XX:+UseG1GC", "-XX:InitiatingHeapOccupancyPercent=10"],
    "ZGC": ["-XX:+UseZGC"],
    "GenZGC": ["-XX:+UseZGC", "-XX:+ZGenerational"],
    "Shenandoah": ["-XX:+UseShenandoahGC"],
    "GenShenandoah": ["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"],
}
STEPS = ["churn=300", "leak=20", "gc", "churn=300", "leak=20", "churn=600", "gc", "sleep=100"]
CLOSE_MS = 0.3  # the median difference, or a tenth of the median pause if that is more


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def printed_events(jdk: Path, file: Path) -> list[Any]:
    wanted = "GCPhasePause,ObjectAllocationInNewTLAB,ObjectAllocationOutsideTLAB"
    options = ["--json", "--stack-depth", "1", "--events", wanted]
    text = output_of(jdk / "bin/jfr", "-J-XX:TieredStopAtLevel=1", "print", *options, file)
    events: list[Any] = json.loads(text)["recording"]["events"]
    return events


def printed_pauses(events: list[Any]) -> list[float]:
    def start(pause: Any) -> tuple[str, float]:
        minute, seconds = re.findall(r"(.*T\d+:\d+):?([\d.]*)", pause["startTime"])[0]
        return minute, float(seconds or 0)

    pauses = sorted((e["values"] for e in events if e["type"] == "jdk.GCPhasePause"), key=start)
    return [float(pause["duration"][2:-1]) * 1000 for pause in pauses]


def printed_bytes(events: list[Any]) -> int:
    return sum(e["values"].get("tlabSize") or e["values"].get("allocationSize", 0) for e in events)


def column(file: Path, query: str) -> list[float]:
    text = output_of(BUILD / "gcscope", "sql", file, query, "--format", "csv", "--limit", "0")
    return [float(line) for line in text.splitlines()[1:]]


def differences(truth: list[float], ours: list[float]) -> list[float]:
    """A log and a live recording may begin before the file, and end after it."""
    choices = (
        [abs(a - b) for a, b in zip(truth, ours[skipped:])]
        for skipped in range(len(ours) - len(truth) + 1)
    )
    return min(choices, key=sum, default=[float("inf")])


def run_jvm(jdk: Path, flags: list[str], folder: Path) -> None:
    log = [f"-Xlog:gc*:{folder}/gc.log"]
    if (jdk / "jre").exists():  # only JDK 8 has that folder
        log = [f"-Xloggc:{folder}/gc.log", "-XX:+PrintGCDetails"]
    settings = Path(__file__).with_name("truth.jfc")
    java: list[str | Path] = [jdk / "bin/java", "-Xms192m", "-Xmx192m", *flags, *log]
    java += [f"-XX:StartFlightRecording=filename={folder}/run.jfr,settings={settings}"]
    java += ["-cp", BUILD / "tests/support/jvm", "Orders", "ready", "wait", *STEPS]
    record: list[str | Path] = [BUILD / "gcscope", "record", "-o", folder / "live.gcs", "--"]
    waiter = Path(__file__).with_name("await-recording")
    with subprocess.Popen([*record, *java], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as recorder:
        assert recorder.stdout
        while recorder.stdout.readline() not in ("ready\n", ""):
            pass
        subprocess.run([waiter, str(recorder.pid)], check=True)
        recorder.communicate("\n")


def check(jdk: Path, name: str, folder: Path) -> bool:
    run_jvm(jdk, COLLECTORS[name], folder)
    events = printed_events(jdk, folder / "run.jfr")
    truth = printed_pauses(events)
    close_ms = max(CLOSE_MS, statistics.median(truth) / 10)
    query = "SELECT duration_ns / 1e6 FROM pauses ORDER BY start_ns"
    line, ok = f"{jdk.name:<24}{name:<15}{len(truth):>6}", len(truth) > 5

    for file in ("run.jfr", "gc.log", "live.gcs"):
        ours = column(folder / file, query)
        off = differences(truth, ours)
        if file == "run.jfr":
            ok &= len(ours) == len(truth) and max(off) < 0.001
        ok &= statistics.median(off) < close_ms
        line += f"{len(ours):>8}{statistics.median(off) * 1000:>7.0f}{max(off) * 1000:>7.0f}"
    query = "SELECT total(weight_bytes) FROM allocations WHERE bytes > 0"
    sampled = column(folder / "run.jfr", query)
    ok &= sampled == [printed_bytes(events)] and sampled[0] > 0
    print(line, " ok" if ok else " DIFFERS", flush=True)
    return ok


def has_collector(jdk: Path, name: str) -> bool:
    result = subprocess.run([jdk / "bin/java", *COLLECTORS[name], "-version"],
                            capture_output=True, check=False)
    return result.returncode == 0 and b"Ignoring option" not in result.stdout + result.stderr


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--collector", choices=COLLECTORS, action="append")
    parser.add_argument("jdks", type=Path, nargs="+")
    given = parser.parse_args()
    results = []

    print("For each source: its pauses, and their median and greatest difference in microseconds")
    print(f"{'JDK':<24}{'collector':<15}{'truth':>6}{'file':>8}{'log':>22}{'live':>22}")
    for jdk in given.jdks:
        for name in given.collector or [each for each in COLLECTORS if has_collector(jdk, each)]:
            with tempfile.TemporaryDirectory() as folder:
                os.environ["XDG_CACHE_HOME"] = folder
                results.append(check(jdk, name, Path(folder)))
    return 0 if results and all(results) else 1


sys.exit(main())
