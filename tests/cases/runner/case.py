"""A case is one program, whose opening comment says what a right diagnosis of it contains."""

import re
from dataclasses import dataclass
from pathlib import Path

RUNTIMES = {".java": "java", ".cs": "dotnet", ".js": "node"}
FIELDS = {"Report", "Bug", "Holder", "Weight", "Cause", "Innocent", "Wrong", "Grows", "Dumps",
          "Options", "Input", "Symptom", "Leak"}


class CaseError(Exception):
    """A case is malformed, or did not run as its header says."""


@dataclass
class Case:
    source: Path
    header: dict[str, str]

    @property
    def runtime(self) -> str:
        return RUNTIMES[self.source.suffix]

    @property
    def name(self) -> str:
        return f"{self.runtime}/{self.source.stem}"

    def choices(self, field: str) -> list[str]:
        """Returns the alternatives that a field lists, or none if the header lacks it."""
        return [choice.strip() for choice in self.header.get(field, "").split("|") if choice]


def read_case(source: Path) -> Case:
    header: dict[str, str] = {}
    field = ""
    for line in source.read_text().splitlines():
        if start := re.fullmatch(r"// (\w+): +(.*)", line):
            field = start[1]
            if field not in FIELDS or field in header:
                raise CaseError(f"{source}: the field {field} is unknown or repeated")
            header[field] = start[2]
        elif field and line.startswith("//  "):
            header[field] += " " + line[2:].strip()
        else:
            break

    required = ["Report", "Bug", "Symptom" if "Input" in header else "Holder"]
    if "Weight" not in header:
        required.append("Cause")
    for field in required:
        if field not in header:
            raise CaseError(f"{source}: the header lacks the field {field}")
    for field, only in (("Grows", "no"), ("Dumps", "several"), ("Leak", "no")):
        if header.get(field, only) != only:
            raise CaseError(f"{source}: the field {field} can only be \"{only}\"")
    return Case(source, header)


def find_cases(folder: Path, wanted: list[str]) -> list[Case]:
    """Reads the programs in a folder and in its subfolders that are named for a runtime."""
    folders = [folder] + [folder / runtime for runtime in RUNTIMES.values()]
    cases = [read_case(source) for each in folders for source in sorted(each.glob("*"))
             if source.suffix in RUNTIMES]
    if not cases:
        raise CaseError(f"{folder} has no cases")

    def names(case: Case) -> set[str]:
        return {case.runtime, case.name, case.source.stem}

    for word in wanted:
        if not any(word in names(case) for case in cases):
            raise CaseError(f"{folder} has no case or runtime named {word}")
    return [case for case in cases if not wanted or names(case) & set(wanted)]
