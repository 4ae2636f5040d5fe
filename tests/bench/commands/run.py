"""run.py [SOURCE...]: times every command and format on each source's three files, and lists what is
slow or grows faster than its input.

INPUTS names a folder in which the files are kept between runs. ONLY is a regular expression that
picks questions. With CLOCK=cpu, times are user plus system, for a machine that has other work."""

import collections
import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time

from questions import QUESTIONS
from sources import BUILD, GCSCOPE, SIZES, SOURCES, files_of, is_available

CLOCK = os.environ.get("CLOCK", "wall") + "_ms"
ROUNDS, ONE_ROUND_MS = 3, 100  # what takes longer is not repeated

# A question on a small file may take so many starts of an empty program; one that draws, more.
SMALL_STARTS, SMALL_DRAWING_STARTS = 20, 150
# One on a large file may take a second, an import this long for each item, and output extra.
LARGE_MS, IMPORT_MS_PER_ITEM, OUTPUT_BYTES_PER_MS = 1000, 0.0005, 100_000
MOST_GROWTH, NOISE_MS = 1.5, 100

Timing = collections.namedtuple("Timing", "ms peak_mb output_bytes")
IMPORT = "import FILE --force -o imported.gcs"


def time_once(command):
    with subprocess.Popen([BUILD / "tests/bench/measure", *command], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, bufsize=0) as process:
        counted = subprocess.run(["wc", "-c"], stdin=process.stdout, capture_output=True, check=True)
        messages = process.stderr.read().decode()
    if process.returncode not in ((0, 1) if "check" in command else (0,)):
        print(f"  status {process.returncode} from {shlex.join(map(str, command))}:",
              messages.splitlines()[0])
        if process.returncode != 3:
            sys.exit(1)
    figures = dict(re.findall(r"^(\w+)=([\d.]+)$", messages, re.MULTILINE))
    return Timing(float(figures[CLOCK]), float(figures["peak_mb"]), int(counted.stdout))


def time_server(command):
    """Until it prints its address."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        if not server.stdout.readline():
            sys.exit(f"{command} gave no address")
        wall_ms = (time.perf_counter() - start) * 1000
        server.terminate()
        usage = os.wait4(server.pid, 0)[2]
    cpu_ms = (usage.ru_utime + usage.ru_stime) * 1000
    return Timing(cpu_ms if CLOCK == "cpu_ms" else wall_ms, usage.ru_maxrss / 1024, 0)


def best_time(command):
    timer = time_server if "view" in command else time_once
    timings = [timer(command)]
    while len(timings) < ROUNDS and timings[0].ms < ONE_ROUND_MS:
        timings.append(timer(command))
    return min(timings)


def ask(path, query):
    answer = subprocess.run([GCSCOPE, "sql", path, query, "--format", "json"], capture_output=True)
    return next((value for row in json.loads(answer.stdout)["rows"] for value in row.values()), 0)


def describe(path, earlier):
    """The words of the questions, and how many items the file has: objects, references, events."""
    words = {"FILE": path, "EARLIER": earlier}
    words["NUMBER"] = ask(path, "SELECT number FROM collections ORDER BY pause_ns DESC LIMIT 1")
    words["TYPE"] = ask(path, "SELECT name FROM types ORDER BY count DESC LIMIT 1")
    words["ID"] = ask(path, "SELECT id FROM objects WHERE type = (SELECT name FROM types ORDER BY"
                      " count DESC LIMIT 1) AND hold = 'strong' ORDER BY node DESC LIMIT 1")
    counts = {"objects": ask(path, "SELECT total(objects + unreachable_objects) FROM snapshots"),
              "references": ask(path, "SELECT count(*) FROM heap_edges"),
              "events": ask(path, "SELECT total(events) FROM timelines")}
    collections_count = ask(path, "SELECT count(*) FROM collections")
    listed = [f"{count:,.0f} {noun}" for noun, count
              in (counts | {"collections": collections_count}).items() if count]
    print(f"  {path.name}: {path.stat().st_size / 1e6:.1f} MB, {', '.join(listed)}")
    return words, sum(counts.values())


def command_for(question, words):
    def spell(argument):
        return re.sub("|".join(words), lambda word: str(words[word[0]]), argument)
    return [GCSCOPE, *map(spell, shlex.split(question))]


def faults_of(question, timings, items, start_ms):
    small, usual, large = timings
    if question == IMPORT:
        small_ms = SMALL_STARTS * start_ms + IMPORT_MS_PER_ITEM * items[0]
        large_ms = IMPORT_MS_PER_ITEM * items[2]
    else:
        draws = re.match(r"graph|view|report.*-o", question)
        small_ms = (SMALL_DRAWING_STARTS if draws else SMALL_STARTS) * start_ms
        large_ms = LARGE_MS
    if small.ms > small_ms + small.output_bytes / OUTPUT_BYTES_PER_MS:
        yield f"{small.ms / start_ms:.0f} process starts on the small file"
    if large.ms > large_ms + large.output_bytes / OUTPUT_BYTES_PER_MS:
        yield f"{large.ms / 1000:.2f} s on the large file"
    job_growth = max(items[2] / items[1], large.output_bytes / max(usual.output_bytes, 1))
    if large.ms > NOISE_MS and large.ms / usual.ms > MOST_GROWTH * job_growth:
        yield f"{large.ms / usual.ms:.0f} times the time for {job_growth:.0f} times the job"
    if large.peak_mb / usual.peak_mb > MOST_GROWTH * job_growth:
        yield f"{large.peak_mb / usual.peak_mb:.0f} times the memory for {job_growth:.0f} times the job"


def time_source(source, folder, start_ms):
    paths = files_of(source, folder)
    print(f"\n{source}: {SOURCES[source][0]}")
    described = [describe(path, earlier) for path, earlier in zip(paths, paths[:1] + paths)]
    items = [count for _, count in described]
    print(f"  {'milliseconds':72}", *(f"{size:>8}" for size in SIZES), " peak MB  output MB")
    for question in ([] if paths[0].suffix == ".gcs" else [IMPORT]) + QUESTIONS[source]:
        if re.search(os.environ.get("ONLY", ""), question):
            timings = [best_time(command_for(question, words)) for words, _ in described]
            print(f"  {question:72}", *(f"{timing.ms:8.1f}" for timing in timings),
                  f"{timings[-1].peak_mb:8.0f} {timings[-1].output_bytes / 1e6:10.1f}", flush=True)
            for fault in faults_of(question, timings, items, start_ms):
                yield f"{source}: {question}: {fault}"


def main():
    start_ms = min(best_time([shutil.which("true")]).ms for _ in range(10))
    print(f"An empty program starts and ends in {start_ms:.2f} ms.")
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(os.environ.get("INPUTS", scratch)).resolve()
        folder.mkdir(exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        os.chdir(scratch)
        for source in sys.argv[1:] or SOURCES:
            if is_available(source):
                faults += time_source(source, folder, start_ms)
            else:
                print(f"\nSkipping {source}: set DOTNET_ROOT to a .NET 10 SDK.")
    print("\nSlow, or growing faster than the job:", *(faults or ["none"]), sep="\n  ")


main()
