"""run.py [SOURCE...]: times every command and format on each source's three files, and lists what
is slow or grows faster than its input. The source "live" has the commands that take a process.

INPUTS names a folder in which the files are kept between runs. ONLY is a regular expression that
picks questions. With CLOCK=cpu, times are user plus system, for a machine that has other work."""

import json
import os
import pathlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile

from questions import QUESTIONS
from sources import BOOKS, GCSCOPE, SIZES, SOURCES, files_of, is_available, lisp
from timing import best_time

# A question on a small file may take so many starts of an empty program; one that draws, more.
SMALL_STARTS, SMALL_DRAWING_STARTS = 20, 150
# One on a large file may take a second, an import this long for each item, and output extra.
LARGE_MS, IMPORT_MS_PER_ITEM, OUTPUT_BYTES_PER_MS = 1000, 0.0005, 100_000
MOST_GROWTH, NOISE_MS = 1.5, 100

IMPORT = "import FILE --force -o imported.gcs"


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
    counts = {"objects": ask(path, "SELECT total(objects) FROM snapshots"),
              "references": ask(path, "SELECT count(*) FROM heap_edges"),
              "events": ask(path, "SELECT total(events) FROM timelines")}
    others = {"collections": ask(path, "SELECT count(*) FROM collections"),
              "events lost": ask(path, "SELECT total(lost_events) FROM timelines")}
    listed = [f"{count:,.0f} {noun}" for noun, count in (counts | others).items() if count]
    print(f"  {path.name}: {path.stat().st_size / 1e6:.1f} MB, {', '.join(listed)}")
    return words, sum(counts.values())


def command_for(question, words):
    def spell(argument):
        return re.sub("|".join(words), lambda word: str(words[word[0]]), argument)
    return [GCSCOPE, *map(spell, shlex.split(question))]


def growth_faults(timings, job_growth):
    _, usual, large = timings
    job = f"for {job_growth:.0f} times the job"
    if large.ms > NOISE_MS and large.ms / usual.ms > MOST_GROWTH * job_growth:
        yield f"{large.ms / usual.ms:.0f} times the time {job}"
    if large.peak_mb / usual.peak_mb > MOST_GROWTH * job_growth:
        yield f"{large.peak_mb / usual.peak_mb:.0f} times the memory {job}"


def faults_of(question, timings, items, start_ms):
    small, usual, large = timings
    if question == IMPORT:
        small_ms = SMALL_STARTS * start_ms + IMPORT_MS_PER_ITEM * items[0]
        large_ms = max(LARGE_MS, IMPORT_MS_PER_ITEM * items[2])
    else:
        draws = re.match(r"graph|view|report.*-o", question)
        small_ms = (SMALL_DRAWING_STARTS if draws else SMALL_STARTS) * start_ms
        large_ms = LARGE_MS
    if small.ms > small_ms + small.output_bytes / OUTPUT_BYTES_PER_MS:
        yield f"{small.ms / start_ms:.0f} process starts on the small file"
    if large.ms > large_ms + large.output_bytes / OUTPUT_BYTES_PER_MS:
        yield f"{large.ms / 1000:.2f} s on the large file"
    yield from growth_faults(
        timings, max(items[2] / items[1], large.output_bytes / max(usual.output_bytes, 1)))


def show_heading():
    print(f"  {'milliseconds':78}", *(f"{size:>8}" for size in SIZES), " peak MB  output MB")


def show(question, timings):
    print(f"  {question:78}", *(f"{timing.ms:8.1f}" for timing in timings),
          f"{timings[-1].peak_mb:8.0f} {timings[-1].output_bytes / 1e6:10.1f}", flush=True)


def time_source(source, folder, start_ms):
    paths = files_of(source, folder)
    print(f"\n{source}: {SOURCES[source][0]}")
    described = [describe(path, earlier) for path, earlier in zip(paths, paths[:1] + paths)]
    items = [count for _, count in described]
    show_heading()
    for question in ([] if paths[0].suffix == ".gcs" else [IMPORT]) + QUESTIONS[source]:
        if re.search(os.environ.get("ONLY", ""), question):
            timings = [best_time(command_for(question, words)) for words, _ in described]
            show(question, timings)
            yield question, list(faults_of(question, timings, items, start_ms))


def time_live(books):
    timings = {"the program alone": best_time(lisp(books)),
               "record -- PROGRAM": best_time([GCSCOPE, "record", "--force", "-o", "live.gcs", "--",
                                               *lisp(books)])}
    with subprocess.Popen([*lisp(books), "wait"], stdout=subprocess.PIPE) as program:
        program.stdout.read(1)
        for question in ("snapshot -p PID --force -o live.gcs", "top -p PID"):
            timings[question] = best_time(command_for(question, {"PID": program.pid}))
        program.kill()
    return timings


def time_live_commands():
    print("\nlive: the Lisp sample, running")
    show_heading()
    by_size = [time_live(books) for books in BOOKS]
    for question in by_size[0]:
        timings = [timings[question] for timings in by_size]
        show(question, timings)
        yield question, list(growth_faults(timings, BOOKS[2] / BOOKS[1]))


def main():
    start_ms = min(best_time([shutil.which("true")]).ms for _ in range(10))
    print(f"An empty program starts and ends in {start_ms:.2f} ms.")
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(os.environ.get("INPUTS", scratch)).resolve()
        folder.mkdir(exist_ok=True)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        os.chdir(scratch)
        for source in sys.argv[1:] or [*SOURCES, "live"]:
            if not is_available(source):
                print(f"\nSkipping {source}: set DOTNET_ROOT to a .NET 10 SDK.")
                continue
            timed = (time_live_commands() if source == "live"
                     else time_source(source, folder, start_ms))
            faults += [f"{source}: {question}: {'; '.join(found)}"
                       for question, found in timed if found]
    print("\nSlow, or growing faster than the job:", *(faults or ["none"]), sep="\n  ")


main()
