"""A fix for each unsolved problem, and three steps toward it: where to look, what is wrong, and the change."""

import re
from collections.abc import Callable

import polars as pl

from okt_core.errors import OktError
from okt_core.settings import Language
from okt_core.syntax.lexer import lex
from okt_core.syntax.variables import variable_positions
from okt_core.teaching.changes import Change, changes
from okt_core.teaching.repair.search import Solutions, by_problem, solutions_in
from okt_core.teaching.work import counted, unsolved

STEPS = pl.Schema(
    {
        "fixed_code": pl.String(),  # null, as are the rest, where no classmate has passed
        "lines_changed": pl.Int32(),
        "line": pl.Int32(),  # of the attempt, from 1: where to look first
        "where": pl.String(),
        "what": pl.String(),
        "how": pl.String(),
    }
)
LISTED = 6  # changes that the last step spells out
WORTH_WORKERS = 400  # programs
# Where classmates' habits differ, and seldom matter.
_HABITS = {
    "python": r"""['"]|\bpass\b|^0 ,$""",  # the last as in range(0, n)
    "javascript": r"""['"`;]|\b(?:let|const|var)\b""",
    "cpp": r"std ::|using namespace std ;",
}


def hints(
    submissions: pl.DataFrame, language: Language, answers: pl.DataFrame | None = None, student: str | None = None
) -> pl.DataFrame:
    """A row for each unsolved problem. `answers` are more programs to draw on: `problem_id`, `code` and `correct`."""
    if student is not None and student not in submissions["student_id"]:
        raise OktError(f"The log has no submission by student {student!r}.")
    sources = [each.select("problem_id", "code", "correct") for each in (submissions, answers) if each is not None]
    attempts = unsolved(submissions if student is None else submissions.filter(student_id=student))
    return hints_for(attempts, solutions_in(pl.concat(sources), language))


def hints_for(attempts: pl.DataFrame, solutions: Callable[[str], Solutions]) -> pl.DataFrame:
    key = ["problem_id", "code"]
    distinct = attempts.select(key).unique(maintain_order=True)
    found = pl.concat(
        [distinct.clear().hstack(STEPS.to_frame()), *by_problem(_in_problem, distinct, solutions, WORTH_WORKERS)]
    )
    return attempts.join(found, on=key, maintain_order="left").select("student_id", "problem_id", "attempt", *STEPS)


def _in_problem(programs: pl.DataFrame, solutions: Solutions) -> pl.DataFrame:
    return programs.hstack(pl.DataFrame([_steps(code, solutions) for code in programs["code"]], STEPS, orient="row"))


def _steps(code: str, solutions: Solutions) -> tuple[str | int | None, ...]:
    language, fix = solutions.language, solutions.repair(code)
    if fix is None:
        return (None,) * len(STEPS)
    attempt, fixed = lex(code, language, keep_comments=True), lex(fix, language)
    found = changes(attempt, fixed, language)
    if not found:
        doubt = "A classmate passed with a program that does the same, so check how this attempt was graded."
        return fix, 0, None, "Nothing in the code stands out.", doubt, "No change was found."
    lines = code.split("\n")
    ours, theirs = ({side[at] for at in variable_positions(side)} for side in (attempt.tokens, fixed.tokens))

    def is_style(change: Change) -> bool:
        """Classmates differ in #include lines, habits, and names that cannot be changed. The fault is seldom there."""
        old = _plain(change.old, ours - theirs, language)
        alike = change.old != change.new and old == _plain(change.new, theirs - ours, language)
        return alike or (lines[change.line - 1] if change.old else change.added).lstrip().startswith("#")

    first, *_ = listed = sorted([each for each in found if not each.only_braces] or found, key=is_style)[:LISTED]
    where = ", ".join(filter(None, [f"Look at line {first.line}", first.place]))
    others = len({each.line for each in found if not each.only_braces} - {first.line})
    paired = attempt.tokens.count("{") == attempt.tokens.count("}")
    kind = "a statement is in the wrong block" if first.kind.endswith("brace") and paired else first.kind
    what = f"{kind.capitalize()}." + (f" The fix also changes {counted(others, 'other line')}." * bool(others))
    how = [f"Line {each.line}: {each.instruction}." for each in listed]
    how += [f"The fixed code shows {counted(len(found) - len(listed), 'more change')}."] * (len(found) > len(listed))
    return fix, others + 1, first.line, f"{where}.", what, "\n".join(how)


def _plain(tokens: tuple[str, ...], names: set[str], language: Language) -> str:
    """Without habits, and with `names` all alike, even inside a string."""
    text = re.sub(_HABITS.get(language, ""), "", " ".join(tokens)).strip()
    return re.sub(r"\w+", lambda word: "_" if word[0] in names else word[0], text)
