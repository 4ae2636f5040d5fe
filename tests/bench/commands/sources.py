"""Makes each source's files by running real programs. "usual" is about a million objects, or a
run of some seconds, and "large" ten times that."""

import os
import pathlib
import shutil
import subprocess
import tempfile

BUILD = pathlib.Path(os.environ["BUILD"])
GCSCOPE = BUILD / "gcscope"
PROGRAMS = BUILD / "tests/bench/commands"
SUBJECTS = pathlib.Path(__file__).resolve().parent / "subjects"
REPOSITORY = SUBJECTS.parents[3]
DOTNET_ROOT = os.environ.get("DOTNET_ROOT")
DOTNET_SETTINGS = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
SIZES = ("small", "usual", "large")
BOOKS = (10, 4000, 40000)


def run(*command, settings=None, stdout=subprocess.DEVNULL):
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, stdout=stdout,
                   env=os.environ | (settings or {}))


def lisp(books):
    return [BUILD / "samples/lisp/lisp", SUBJECTS / "library.lisp", str(books)]


def roslyn(projects):
    """The command that has the C# compiler's library compile this repository's C# files."""
    root = pathlib.Path(DOTNET_ROOT)
    program = PROGRAMS / "roslyn/RoslynAtWork.dll"
    if not program.exists():
        program.parent.mkdir(exist_ok=True)
        for library in root.glob("sdk/*/Roslyn/bincore/Microsoft.CodeAnalysis*.dll"):
            shutil.copy(library, program.parent)
        run(REPOSITORY / "tests/bench/collector/dotnet/build", root, SUBJECTS / "RoslynAtWork.cs",
            program, *program.parent.glob("Microsoft.*.dll"), settings=DOTNET_SETTINGS)
    return [root / "dotnet", program, str(projects), *sorted(REPOSITORY.glob("samples/**/*.cs"))]


def make_recording(path, books):
    run(GCSCOPE, "record", "-o", path, "--snapshot", "exit", "--sample-interval", "8K", "--",
        *lisp(books), settings={"GCS_GEN0_SIZE": "64K"})


def make_calls(path, divisor):
    run(GCSCOPE, "record", "-o", path, "--", PROGRAMS / "time_calls", "--all", str(divisor))


def make_gcsnap(path, books):
    run(*lisp(books), path)


def make_nettrace(path, projects):
    run(*roslyn(projects), settings=DOTNET_SETTINGS | {
        "DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeOutputStreaming": "1",
        "DOTNET_EventPipeOutputPath": str(path),
        "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x4C14FCCBD:5,"
                                  "Microsoft-DotNETCore-SampleProfiler:0:5"})


def make_gcdump(path, projects):
    recording = path.with_suffix(".gcs")
    with subprocess.Popen(roslyn(projects), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          env=os.environ | DOTNET_SETTINGS) as compiler:
        compiler.stdout.readline()
        run(GCSCOPE, "snapshot", "--force", "-o", recording, "-p", str(compiler.pid))
    with path.open("wb") as dump:
        run(PROGRAMS / "write_gcdump", recording, stdout=dump)
    recording.unlink()


def make_hprof(path, source_kb):
    with tempfile.TemporaryDirectory() as folder:
        run("javac", "-d", folder, SUBJECTS / "JavacAtWork.java")
        run("java", "-Xmx6g", "-cp", folder, "JavacAtWork", str(source_kb), folder, path)


def make_v8(path, trees):
    run("node", "--max-old-space-size=12000", SUBJECTS / "npm_at_work.js",
        os.path.realpath(shutil.which("npm")), str(trees), path)


# For each: what it is, how to make it, its suffix, and the maker's argument for each size.
SOURCES = {
    "recording": ("a recording of the Lisp sample", make_recording, "gcs", BOOKS),
    "calls": ("a recording of every call of the C API", make_calls, "gcs", (1000, 10, 1)),
    "gcsnap": ("a snapshot of the Lisp sample", make_gcsnap, "gcsnap", BOOKS),
    "nettrace": ("a trace of the C# compiler", make_nettrace, "nettrace", (0, 100, 4500)),
    "gcdump": ("a dump of the C# compiler", make_gcdump, "gcdump", (0, 100, 1000)),
    "hprof": ("a dump of javac", make_hprof, "hprof", (0, 1500, 45000)),
    "v8": ("a snapshot of npm", make_v8, "heapsnapshot", (0, 40, 400)),
}


def is_available(source):
    return DOTNET_ROOT or source not in ("nettrace", "gcdump")


def files_of(source, folder):
    """One for each of SIZES. Those that the folder already has are used again."""
    _, make, suffix, arguments = SOURCES[source]
    paths = [folder / f"{source}-{size}.{suffix}" for size in SIZES]
    for path, argument in zip(paths, arguments):
        if not path.exists():
            make(path, argument)
    return paths
