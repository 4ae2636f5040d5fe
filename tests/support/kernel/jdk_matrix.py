#!/usr/bin/env python3
"""Records every collector of each JDK with `record --kernel`, and compares the collections with
the JVM's own log. Usage: jdk_matrix.py JDK_HOME..., with BUILD set. It needs root."""

import collections
import os
import pathlib
import re
import sqlite3
import subprocess
import sys
import tempfile

BUILD = pathlib.Path(os.environ["BUILD"])
COLLECTORS = {
    "Serial": ["-XX:+UseSerialGC"],
    "Parallel": ["-XX:+UseParallelGC"],
    "CMS": ["-XX:+UseConcMarkSweepGC"],
    "G1": ["-XX:+UseG1GC"],
    "ZGC": ["-XX:+UseZGC"],
    "ZGC, generational": ["-XX:+UseZGC", "-XX:+ZGenerational"],
    "Shenandoah": ["-XX:+UseShenandoahGC"],
    "Shenandoah, generational": ["-XX:+UseShenandoahGC", "-XX:ShenandoahGCMode=generational"],
}
# The small heap forces full collections, and the large one lets concurrent cycles finish.
HEAPS = {"64m": 200_000, "160m": 1_000_000}

# A collection is its kind (young, full or cycle), its number of pauses, and whether the program
# asked for it. The probes cannot tell the last for a cycle.
Collection = tuple[str, int, bool]


def from_unified_log(log: str) -> list[Collection]:
    pauses = collections.defaultdict(list)
    for number, text in re.findall(r"GC\((\d+)\) (?:[yYO]: )?Pause (.*)ms$", log, re.MULTILINE):
        pauses[number].append(text)
    found = []
    for texts in pauses.values():
        kind = {"Young": "young", "Full": "full", "Degenerated": "other"}.get(
            texts[0].split()[0], "cycle")
        found.append((kind, len(texts), "System.gc()" in texts[0]))
    return found


def from_jdk8_log(log: str) -> list[Collection]:
    """G1's cleanup is left out, because it fires no probe in JDK 8."""
    found: list[Collection] = []
    for line in log.splitlines():
        induced = "System.gc()" in line
        if "CMS Initial Mark" in line or "[GC remark" in line:
            found.append(("cycle", 1, False))
        elif "CMS Final Remark" in line:
            last = max(i for i, each in enumerate(found) if each[0] == "cycle")
            found[last] = ("cycle", 2, False)
        else:
            if re.search(r"\[GC (\(|pause)", line):
                found.append(("young", 1, induced))
            if re.search(r"\[Full GC|\[GC \(.*\[(Tenured|CMS)(:|\d)", line):
                found.append(("full", 1, induced))
    return found


def from_recording(path: pathlib.Path) -> list[Collection]:
    rows = sqlite3.connect(path).execute(
        "SELECT CASE WHEN kind = 'background' THEN 'cycle' WHEN generation = 0 THEN 'young'"
        " WHEN generation = 2 THEN 'full' ELSE 'other' END, count(*), c.reason IS 'Induced'"
        " FROM pauses LEFT JOIN collections c ON number = collection GROUP BY number")
    return [(kind, pauses, bool(induced)) for kind, pauses, induced in rows]


def is_jdk8(java: pathlib.Path) -> bool:
    return b'version "1.8' in subprocess.run([java, "-version"], capture_output=True,
                                             check=True).stderr


def has_collector(java: pathlib.Path, flags: list[str]) -> bool:
    result = subprocess.run([java, *flags, "-version"], capture_output=True, check=False)
    return result.returncode == 0 and b"Ignoring option" not in result.stdout + result.stderr


def agrees(java: pathlib.Path, name: str, heap: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        log, recording = pathlib.Path(folder, "log"), pathlib.Path(folder, "run.gcs")
        old = is_jdk8(java)
        logging = ([f"-Xloggc:{log}", "-XX:+PrintGCDetails"] if old
                   else [f"-Xlog:gc,gc+phases:{log}"])
        result = subprocess.run(
            [BUILD / "gcscope", "record", "--kernel", "-o", recording, "--", java,
             "-XX:+DisableAttachMechanism", *COLLECTORS[name], f"-Xmx{heap}", "-Xmn8m", *logging,
             "-cp", BUILD / "tests/support/kernel", "Churn", str(HEAPS[heap])],
            capture_output=True, text=True, check=False)
        logged = collections.Counter((from_jdk8_log if old else from_unified_log)(log.read_text()))
        recorded = collections.Counter(from_recording(recording) if recording.exists() else [])
    same = bool(logged) and logged == recorded
    print("ok    " if same else "FAILED", java.parents[1].name, name, heap,
          f"({logged.total()} collections)", flush=True)
    if not same:
        print(f"  only logged: {dict(logged - recorded)}\n"
              f"  only recorded: {dict(recorded - logged)}\n{result.stderr}")
    return same


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit("Name the JDKs, as in: make matrix-jdk JDKS='/opt/jdk8 /opt/jdk25'")
    javas = [pathlib.Path(home, "bin/java") for home in sys.argv[1:]]
    results = [agrees(java, name, heap) for java in javas for name, flags in COLLECTORS.items()
               if has_collector(java, flags) for heap in HEAPS]
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
