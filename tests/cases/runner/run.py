"""Scores `gcscope doctor` on programs with known bugs, and on their repaired twins."""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from case import Case, CaseError, find_cases
from dumps import Run, Store, flaw, growth
from score import Doctor, Finding, judge_sick, judge_twin

COLUMNS = ["sick, 1 dump", "sick, 3 dumps", "twin, 1 dump", "twin, 3 dumps"]
SHOWN = ["rule", "evidence", "holder", "weight", "pattern", "cause", "fix"]


@dataclass
class Trial:
    """One call of the doctor."""
    files: list[Path]
    findings: list[Finding] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def cell(self) -> str:
        return ",".join(fault.partition(":")[0] for fault in self.faults) or "ok"


@dataclass
class Result:
    case: Case
    growth: list[int]
    flaw: str | None
    trials: dict[str, Trial]

    def passed(self) -> bool:
        return not self.flaw and not any(trial.faults for trial in self.trials.values())


def inputs(run: Run, sick: bool) -> list[list[Path]]:
    """Returns the files for the trial on one dump and for that on all; none where it is moot."""
    header = run.case.header
    if "Input" in header and (sick or (run.folder / header["Input"]).exists()):
        return [[run.folder / header["Input"]], []]
    return [[] if sick and "Dumps" in header else run.dumps()[-1:], run.dumps()]


def examine(case: Case, store: Store, doctor: Doctor) -> Result:
    sick, fixed = store.run_of(case, fixed=False), store.run_of(case, fixed=True)
    trials = {column: Trial(files) for column, files
              in zip(COLUMNS, inputs(sick, True) + inputs(fixed, False)) if files}
    for column, trial in trials.items():
        try:
            trial.findings = doctor.findings(trial.files)
            trial.faults = (judge_sick(case, trial.findings) if column.startswith("sick")
                            else judge_twin(trial.findings))
        except CaseError as error:
            trial.faults = [f"error: {error}"]
    return Result(case, growth(sick), flaw(sick, fixed), trials)


def print_row(name: str, growth: str, cells: list[str]) -> None:
    print("{:24} {:>8}  {:28} {:28} {:13} {}".format(name, growth, *cells), flush=True)


def print_result(result: Result, verbose: bool) -> None:
    megabytes = f"{result.growth[-1] / 2**20:.1f}" if result.growth else "-"
    print_row(result.case.name, megabytes,
              [result.trials[c].cell() if c in result.trials else "-" for c in COLUMNS])
    if result.flaw:
        print(f"    The case itself is broken: {result.flaw}.")
    for column, trial in result.trials.items():
        if verbose and trial.faults:
            print(f"    {column}: gcscope doctor", *trial.files)
            for fault in trial.faults:
                print(f"      {fault}")
            for finding in trial.findings:
                for key in filter(finding.get, SHOWN):
                    print(f"        {key:9}{finding[key]}")


def print_totals(name: str, results: list[Result]) -> None:
    cells = []
    for column in COLUMNS:
        trials = [result.trials[column] for result in results if column in result.trials]
        cells.append(f"{sum(not trial.faults for trial in trials)} of {len(trials)}")
    print_row(name, "", cells)


def parse_arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gcscope", type=path, required=True)
    parser.add_argument("--dumps", type=path, required=True, help="where dumps are kept")
    parser.add_argument("--cache", type=path, required=True, help="where gcscope keeps imports")
    parser.add_argument("--dotnet", type=path, required=True, help="the .NET SDK's folder")
    parser.add_argument("--from", type=path, dest="folder", default=path(__file__).parent.parent)
    parser.add_argument("--verbose", action="store_true", help="explain each failure")
    parser.add_argument("names", nargs="*", help="cases or runtimes; all by default")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cases = find_cases(arguments.folder, arguments.names)
    store = Store(arguments.dumps, arguments.dotnet)
    store.fill(cases)
    doctor = Doctor(arguments.gcscope, arguments.cache, arguments.dotnet)

    print_row("case", "MB/round", COLUMNS)
    results = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in pool.map(lambda case: examine(case, store, doctor), cases):
            print_result(result, arguments.verbose)
            results.append(result)

    print()
    for runtime in dict.fromkeys(case.runtime for case in cases):
        print_totals(runtime, [result for result in results if result.case.runtime == runtime])
    print_totals("all", results)
    passed = sum(result.passed() for result in results)
    print(f"\n{passed} of {len(results)} cases pass every trial.")
    return 0 if passed == len(results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CaseError as error:
        sys.exit(str(error))
