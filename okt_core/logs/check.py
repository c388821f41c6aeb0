"""What a log holds, what would be set aside, and whether it is enough to train on."""

from typing import Any

import polars as pl

from okt_core.logs.prompts import stand_in_prompt
from okt_core.logs.reading import read_log
from okt_core.logs.settings import LogSettings
from okt_core.settings import Language
from okt_core.syntax.parsing import find_faults
from okt_core.syntax.settings import ParsingSettings

FEWEST_STUDENTS = 3  # one for each side of the split
FEW_STUDENTS = 20
FEW_ANSWERS = 10


def check_log(settings: LogSettings, language: Language, parsing: ParsingSettings) -> dict[str, Any]:
    log = read_log(settings)
    rows = log.submissions
    reasons = find_faults(rows["code"].to_list(), language, parsing)
    problems = log.problems.join(rows, on="problem_id", how="semi")
    answers = rows.group_by("problem_id").agg(pl.col("student_id").n_unique())
    set_aside = log.set_aside.group_by("reason").agg(pl.len(), pl.col("file", "row").first()).sort("reason")
    summary = {
        "students": rows["student_id"].n_unique(),
        "problems": problems.height,
        "submissions": rows.height,
        "parsed": reasons.null_count(),
        "language": language,
        "cohorts": sorted(rows["cohort"].unique()),
        "first_attempts": int((rows["attempt"] == 1).sum()),
        "correct": int(rows["correct"].sum()),
        "with_tests": rows["tests"].count(),
        "period": [f"{time:%Y-%m-%d}" for time in rows["time"].drop_nulls().sort().gather([0, -1])]
        if rows["time"].count()
        else None,
        "with_prompts": problems.filter(pl.col("prompt") != stand_in_prompt()).height,
        "thin_problems": sorted(answers.filter(pl.col("student_id") < FEW_ANSWERS)["problem_id"]),
        "unparsed": dict(sorted(reasons.drop_nulls().str.replace(r" at line \d+", "").value_counts().iter_rows())),
        "set_aside": dict(set_aside.select("reason", "len").iter_rows()),
        "first_set_aside": {reason: f"{file}, row {row}" for reason, _, file, row in set_aside.iter_rows()},
    }
    return summary | {"warnings": _warnings(summary)}


def _warnings(summary: dict[str, Any]) -> list[str]:
    students, submissions, thin = summary["students"], summary["submissions"], summary["thin_problems"]
    cases = {
        f"Too small to train on: that takes at least {FEWEST_STUDENTS} students.": students < FEWEST_STUDENTS,
        f"Too small to train on well: with under {FEW_STUDENTS} students, the test figures rest on one or two.": (
            FEWEST_STUDENTS <= students < FEW_STUDENTS
        ),
        f"Problems that under {FEW_ANSWERS} students tried give little to learn from: {', '.join(thin[:10])}"
        + (f" and {len(thin) - 10} more." if thin[10:] else "."): bool(thin),
        "Every submission has the same outcome, so correctness cannot be learned. Check the score scale.": (
            summary["correct"] in (0, submissions)
        ),
        f"Under half of the code parses as {summary['language']}. Is that the course's language?": (
            summary["parsed"] < submissions / 2
        ),
    }
    return [warning for warning, applies in cases.items() if applies]


def describe(summary: dict[str, Any]) -> str:
    def share(name: str) -> str:
        return f"{summary[name]:,} ({summary[name] / summary['submissions']:.1%})"

    facts = {
        "Students": f"{summary['students']:,}",
        "Problems": f"{summary['problems']:,} ({summary['with_prompts']:,} with a prompt)",
        "Cohorts": ", ".join(summary["cohorts"]),
        "Period": " to ".join(summary["period"] or ["no times, only an order"]),
        "Submissions": f"{summary['submissions']:,}",
        "  first attempts": share("first_attempts"),
        "  correct": share("correct"),
        "  with test results": share("with_tests"),
        f"  parsed as {summary['language']}": share("parsed"),
    }
    lines = [f"{name:<21}{value}" for name, value in facts.items()]
    if summary["unparsed"]:
        lines.append("Not parsed, but kept in the histories:")
        lines += [f"{count:>9,}  {reason}" for reason, count in summary["unparsed"].items()]
    lines.append("Set aside:" if summary["set_aside"] else "Nothing is set aside.")
    for reason, count in summary["set_aside"].items():
        lines.append(f"{count:>9,}  {reason} (first at {summary['first_set_aside'][reason]})")
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in summary["warnings"])])
