"""Judges the doctor's findings against a case's header."""

import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from case import Case, CaseError

Finding = dict[str, object]

# The hosts' own data, which every program has and which never grows.
STEADY = ["Steady", "steady.js", "steadyProducts", "steadyTranslations", "steadyVisits",
          "steadyRoutes"]


@dataclass
class Doctor:
    gcscope: Path
    cache: Path
    dotnet: Path

    def findings(self, files: list[Path]) -> list[Finding]:
        """Returns the problems, the undecided suspects, and what the doctor says is no leak."""
        environment = dict(os.environ, XDG_CACHE_HOME=str(self.cache), DOTNET_ROOT=str(self.dotnet))
        result = subprocess.run([self.gcscope, "doctor", "--format", "json", *files],
                                capture_output=True, text=True, env=environment)
        try:
            rows = json.loads(result.stdout)["rows"]
        except json.JSONDecodeError:
            message = result.stderr.strip().partition("\n")[0]
            raise CaseError(f"doctor ended with status {result.returncode}: {message}") from None
        return [row for row in rows if not row.get("same_as")
                and (is_problem(row) or is_undecided(row) or is_acquittal(row))]


def is_problem(finding: Finding) -> bool:
    return finding["verdict"] == "found"


def is_undecided(finding: Finding) -> bool:
    return str(finding.get("headline")).startswith("Undecided:")


def is_acquittal(finding: Finding) -> bool:
    return str(finding.get("headline")).startswith("No leak:")


def text_of(finding: Finding, *columns: str) -> str:
    """Joins columns, and spells a nested class as Outer.Inner whichever runtime named it."""
    text = "\n".join(str(finding.get(column) or "") for column in columns)
    return re.sub(r"(?<=\w)[$+](?=\w)", ".", text)


def name_pattern(names: list[str]) -> str:
    return "|".join(rf"(?<!\w){re.escape(name)}(?!\w)" for name in names) or "(?!)"


def find_words(words: list[str], text: str) -> re.Match[str] | None:
    """Finds any of the words, with any ending, but not as part of a name such as DelayPromise."""
    stems = "|".join(re.escape(word.replace("-", " ")) for word in words) or "(?!)"
    return re.search(rf"\b(?i:{stems})[a-z]*(?!\w)", text.replace("-", " "))


def judge_sick(case: Case, findings: list[Finding]) -> list[str]:
    """Returns what is wrong with a diagnosis. Each fault starts with a word for the table."""
    if "Leak" in case.header:
        return judge_twin(findings) or judge_words(case, list(filter(is_acquittal, findings)))
    problems = list(filter(is_problem, findings))
    if problems:
        return judge_words(case, problems)
    return (judge_words(case, list(filter(is_undecided, findings)))
            or ["undecided: it names the holder and the cause, but asks for a second dump"])


def judge_words(case: Case, findings: list[Finding]) -> list[str]:
    if not findings:
        return ["missed: nothing was found"]
    first = findings[0]
    holder = text_of(first, "holder", "blame")
    faults = []

    for field, text in (("Holder", holder),
                        ("Weight", text_of(first, "title", "evidence", "weight", "cause"))):
        if field in case.header and not re.search(name_pattern(case.choices(field)), text):
            faults.append(f"{field.lower()}: it does not name {case.header[field]}")

    # To repeat a name of the program's, such as `listeners`, is not to explain anything.
    own_names = name_pattern(case.choices("Holder") + case.choices("Weight"))
    explanation = re.sub(own_names, "", text_of(first, "title", "pattern", "cause", "fix"))
    if "Cause" in case.header and not find_words(case.choices("Cause"), explanation):
        faults.append(f"cause: it does not say {case.header['Cause']}")
    if wrong := find_words(case.choices("Wrong"), text_of(first, "cause", "fix", "advice")):
        faults.append(f"wrong: it says \"{wrong[0]}\"")
    if innocent := re.search(name_pattern(case.choices("Innocent") + STEADY), holder):
        faults.append(f"innocent: it blames {innocent[0]}")
    if len(findings) > 1:
        faults.append("extra: it also finds " + ", ".join(str(f["rule"]) for f in findings[1:]))
    return faults


def judge_twin(findings: list[Finding]) -> list[str]:
    rules = [str(finding["rule"]) for finding in findings if is_problem(finding)]
    return ["alarm: it finds " + ", ".join(rules)] if rules else []
