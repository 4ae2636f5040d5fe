#!/usr/bin/env python3
"""follow.py [--only PATTERN] JDK...: follows the doctor's advice on real JVMs.

Each case runs a troubled program with a GC log. The doctor must tell of the expected rule. The
program then runs again with the flags that the advice gives, and the finding must be gone. A
healthy program must give no finding under any collector.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

BUILD = Path(os.environ["BUILD"])
# A busy machine makes these true of any program.
CLOCK_RULES = {"stalled-pause", "slow-suspension", "pause-share", "long-pause", "allocation-stall"}


class Case(NamedTuple):
    mode: str
    collector: str
    flags: str
    rule: str | None
    can_be_mended: bool = True


COLLECTORS = ("Serial", "Parallel", "ConcMarkSweep", "G1", "Z", "Shenandoah")
LATE_CYCLES = "-XX:CMSInitiatingOccupancyFraction=95"
NO_PACING = "-XX:+UnlockExperimentalVMOptions -XX:-ShenandoahPacing"
CASES = [
    *(Case("healthy", name, "-Xms256m -Xmx256m", None) for name in COLLECTORS),
    Case("humongous", "G1", "-Xmx128m", "humongous-allocation"),
    Case("huge", "G1", "-Xmx128m", "humongous-allocation"),
    Case("leak", "G1", "-Xmx32m", "leak", False),
    Case("leak", "Parallel", "-Xmx32m", "leak", False),
    Case("slow-leak", "G1", "-Xmx72m", "leak", False),
    Case("slow-leak", "Z", "-Xmx128m", "leak", False),
    Case("crowded", "G1", "-Xmx60m", "heap-too-small"),
    Case("crowded", "Serial", "-Xmx64m", "heap-too-small"),
    Case("crowded", "Z", "-Xmx72m", "heap-too-small"),
    Case("queue", "Parallel", "-Xmx48m -Xmn6m", "premature-promotion"),
    Case("queue", "ConcMarkSweep", "-Xmx48m -Xmn6m", "premature-promotion"),
    Case("bursts", "G1", "-Xms64m -Xmx64m", "evacuation-failure"),
    Case("bursts", "ConcMarkSweep", f"-Xms64m -Xmx64m {LATE_CYCLES}", "full-blocking"),
    Case("rush", "Z", "-Xmx32m", "allocation-stall"),
    Case("bursts", "Shenandoah", f"-Xmx72m {NO_PACING}", "full-blocking"),
    Case("classes", "Parallel", "-Xmx512m -XX:MetaspaceSize=8m", "metaspace"),
    Case("classes", "G1", "-Xmx512m -XX:MaxMetaspaceSize=32m", "metaspace"),
    Case("forced", "G1", "-Xmx128m", "induced-gc"),
    Case("forced", "Parallel", "-Xmx128m", "induced-gc"),
    Case("spin", "Serial", "-Xmx64m", "slow-suspension"),
]


def diagnose(jdk: Path, case: Case, advised: list[str], log: Path) -> list[Any]:
    if (jdk / "jre").exists():
        logging = [f"-Xloggc:{log}", "-XX:+PrintGCDetails", "-XX:+PrintGCApplicationStoppedTime"]
    else:
        logging = [f"-Xlog:gc*,safepoint:{log}::filecount=0"]
    log.unlink(missing_ok=True)
    java: list[str | Path] = [jdk / "bin/java", f"-XX:+Use{case.collector}GC"]
    java += [*case.flags.split(), *advised]
    java += [*logging, "-cp", BUILD / "tests/support/gclog", "Troubles", case.mode]
    subprocess.run(java, capture_output=True, check=False, timeout=300)
    doctor: list[str | Path] = [BUILD / "gcscope", "doctor", log, "--format", "json"]
    rows = json.loads(subprocess.run(doctor, stdout=subprocess.PIPE, check=True).stdout)["rows"]
    return [row for row in rows if row["verdict"] == "found"]


def check(jdk: Path, case: Case, folder: Path) -> bool:
    name = f"{jdk.name}-{case.mode}-{case.collector}"
    found = diagnose(jdk, case, [], folder / f"{name}.log")
    told = {row["rule"]: row for row in found if not row["same_as"]}
    others = set(told) - {case.rule}
    ok = (case.rule is None or case.rule in told) and others <= CLOCK_RULES
    outcome = ", ".join(told) or "nothing"

    if case.rule in told and case.can_be_mended:
        flags = re.findall(r"Run with((?: -[^ ,]*[^ ,.])+)", told[case.rule]["fix"])[0].split()
        left = [row["rule"] for row in diagnose(jdk, case, flags, folder / f"{name}-advised.log")]
        ok &= case.rule not in left
        outcome += f"; with {' '.join(flags)}: {', '.join(left) or 'nothing'}"
    print(f"{'ok    ' if ok else 'FAILED'} {name}: {outcome}", flush=True)
    return ok


def has_collector(jdk: Path, name: str) -> bool:
    java = [str(jdk / "bin/java"), f"-XX:+Use{name}GC", "-version"]
    result = subprocess.run(java, capture_output=True, check=False)
    return result.returncode == 0 and b"Ignoring option" not in result.stdout + result.stderr


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="", help="a pattern for MODE-COLLECTOR")
    parser.add_argument("--keep", type=Path, help="a folder for the logs")
    parser.add_argument("jdks", type=Path, nargs="+")
    given = parser.parse_args()
    cases = [case for case in CASES if re.search(given.only, f"{case.mode}-{case.collector}")]
    results = []

    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder
        for jdk in given.jdks:
            wanted = {case.collector for case in cases}
            usable = {name for name in wanted if has_collector(jdk, name)}
            logs = given.keep or Path(folder)
            results += [check(jdk, case, logs) for case in cases if case.collector in usable]
    return 0 if results and all(results) else 1


sys.exit(main())
