"""Runs the programs, keeps their dumps, and checks without gcscope that each is as it claims."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from case import Case, CaseError

HOSTS = Path(__file__).resolve().parent.parent / "hosts"
HOST_PATTERNS = {"java": "*.java", "dotnet": "*.cs", "node": "*.js"}
DUMP_SUFFIXES = {"java": "hprof", "dotnet": "core", "node": "heapsnapshot"}
ROUNDS = 3
SECONDS_TO_RUN = 300
LEAST_LEAK = 512 << 10  # bytes in each round
MOST_DRIFT = 256 << 10  # A runtime loads and compiles code of its own between the rounds.


@dataclass
class Run:
    """What one run of a program, or of its twin, left in its folder."""
    case: Case
    folder: Path

    def output(self) -> str:
        return (self.folder / "output").read_text()

    def live_bytes(self) -> list[int]:
        """Returns the runtime's own count of live memory after each round."""
        return [int(count) for count in re.findall(r"^live (\d+)$", self.output(), re.M)]

    def dumps(self) -> list[Path]:
        suffix = DUMP_SUFFIXES[self.case.runtime]
        return [self.folder / f"{number}.{suffix}" for number in range(1, ROUNDS + 1)]


def digest(files: list[Path]) -> str:
    contents = b"".join(file.name.encode() + file.read_bytes() for file in files)
    return hashlib.sha256(contents).hexdigest()[:12]


def host_files(runtime: str) -> list[Path]:
    return sorted(HOSTS.glob(HOST_PATTERNS[runtime]))


def call(command: list[str | Path]) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        raise CaseError(f"{command[0]} failed:\n{result.stdout}")


@dataclass
class Store:
    """A folder of dumps, named by a hash of their sources, which several checkouts can share."""
    folder: Path
    dotnet: Path

    def run_of(self, case: Case, fixed: bool) -> Run:
        # The expectations are left out, so that rewording them keeps the dumps.
        code = re.sub(r"(?m)^//(?! Options:| Input:).*$", "", case.source.read_text())
        key = hashlib.sha256((code + digest(host_files(case.runtime))).encode()).hexdigest()[:12]
        return Run(case, self.folder / f"{case.name}-{key}" / ("fixed" if fixed else "sick"))

    def fill(self, cases: list[Case]) -> None:
        """Makes the dumps that are missing. A run's output is written last, and marks it done."""
        for runtime in HOST_PATTERNS:
            runs = [self.run_of(case, fixed) for case in cases if case.runtime == runtime
                    for fixed in (False, True)]
            if not unfinished(runs):
                continue
            (self.folder / runtime).mkdir(parents=True, exist_ok=True)
            with open(self.folder / runtime / "lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if runs := unfinished(runs):
                    program = self.compile(runtime, sorted({run.case.source for run in runs}))
                    for run in runs:
                        print(f"Running {run.case.name} ({run.folder.name})", flush=True)
                        self.execute(run, program)

    def compile(self, runtime: str, sources: list[Path]) -> Path:
        """Builds the cases together. The result is kept, since a core refers to its assembly."""
        sources = host_files(runtime) + sources
        program = self.folder / runtime / f"program-{digest(sources)}"
        program.mkdir(exist_ok=True)
        if runtime == "java":
            call(["javac", "-g", "-nowarn", "-d", program, *sources])
        elif runtime == "node":
            for source in sources:
                shutil.copy(source, program)
        elif not (program / "Cases.runtimeconfig.json").exists():
            framework = self.newest("shared/Microsoft.NETCore.App/*")
            call([self.dotnet / "dotnet", self.newest("sdk/*") / "Roslyn/bincore/csc.dll",
                  "-nologo", "-noconfig", "-optimize", f"-out:{program}/Cases.dll", *sources,
                  *(f"-r:{library}" for library in framework.glob("System*.dll"))])
            (program / "Cases.runtimeconfig.json").write_text(
                '{"runtimeOptions": {"framework": '
                f'{{"name": "Microsoft.NETCore.App", "version": "{framework.name}"}}}}}}\n')
        return program

    def newest(self, pattern: str) -> Path:
        versions = list(self.dotnet.glob(pattern))
        if not versions:
            raise CaseError("The .NET cases need an SDK: set DOTNET_ROOT to its folder.")
        return max(versions, key=lambda path: [int(n) for n in re.findall(r"\d+", path.name)])

    def command(self, case: Case, program: Path) -> list[str | Path]:
        options = case.header.get("Options", "").split()
        if case.runtime == "java":
            return ["java", "-XX:+UseG1GC", "-Xmx256m", "-XX:TieredStopAtLevel=1", *options,
                    "-cp", program, "Rounds", case.source.stem]
        if case.runtime == "node":
            return ["node", "--expose-gc", *options, program / "rounds.js", case.source.stem]
        return [self.dotnet / "dotnet", program / "Cases.dll", case.source.stem]

    def dump_core(self, pid: int, core: Path) -> None:
        createdump = self.newest("shared/Microsoft.NETCore.App/*") / "createdump"
        call([createdump, "--withheap", "--name", core, str(pid)])
        call(["fallocate", "--dig-holes", core])  # Two thirds of a core are zeros.

    def execute(self, run: Run, program: Path) -> None:
        shutil.rmtree(run.folder, ignore_errors=True)
        run.folder.mkdir(parents=True)
        environment = dict(os.environ, CASE_VARIANT=run.folder.name)
        if run.case.header.get("Input", "").endswith(".log"):
            environment["CASE_DUMPS"] = "none"  # Their collections would show in the log.

        output = ""
        dumps = iter(run.dumps())
        with subprocess.Popen(self.command(run.case, program), cwd=run.folder, env=environment,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                              stderr=subprocess.STDOUT) as process:
            assert process.stdin and process.stdout
            watchdog = threading.Timer(SECONDS_TO_RUN, process.kill)
            watchdog.start()
            try:
                for line in process.stdout:
                    output += line
                    if line == "done\n":
                        (run.folder / "output").write_text(output)
                        return
                    if line.startswith("live ") and run.case.runtime == "dotnet":
                        self.dump_core(process.pid, next(dumps))
                        print(file=process.stdin, flush=True)
            finally:
                watchdog.cancel()
                process.kill()  # Some of these bugs keep a program from exiting.
        raise CaseError(f"{run.case.name} ({run.folder.name}) did not finish:\n{output}")


def unfinished(runs: list[Run]) -> list[Run]:
    return [run for run in runs if not (run.folder / "output").exists()]


def growth(run: Run) -> list[int]:
    live = run.live_bytes()
    return [after - before for before, after in zip(live, live[1:])]


def flaw(sick: Run, fixed: Run) -> str | None:
    """Says why the runtime's own figures do not show a bug and its repair, if they do not."""
    header = sick.case.header
    if "Symptom" in header:
        if header["Symptom"] not in sick.output() or header["Symptom"] in fixed.output():
            return f"the program, and not its twin, should print \"{header['Symptom']}\""
    elif max(growth(fixed)) > MOST_DRIFT:
        return f"the twin grows by {growth(fixed)} bytes"
    elif "Grows" not in header:
        if min(growth(sick)) < LEAST_LEAK:
            return f"the program grows by only {growth(sick)} bytes"
    elif max(growth(sick)) > MOST_DRIFT:
        return f"the program should be steady, but grows by {growth(sick)} bytes"
    elif sick.live_bytes()[-1] - fixed.live_bytes()[-1] < ROUNDS * LEAST_LEAK:
        return "the program takes little more memory than its twin"
    return None
