"""Failing programs, grouped by the change that mends them or by their compiler message.

A program's fix is the nearer of its author's own passing program and a classmate's. Some of the differences between
the two are only style, so a change counts as a mistake once it has mended some program all by itself.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import polars as pl
from rapidfuzz.distance import Levenshtein

from okt_core.logs.schema import EXERCISE_KEY, PASSED, SUBMISSION_KEY
from okt_core.settings import Language
from okt_core.syntax.lexer import Lexed, lex
from okt_core.syntax.variables import RESERVED, is_name, variable_positions
from okt_core.teaching.changes import Change, changes
from okt_core.teaching.repair.names import anonymous, match_names, rename, without_clashes
from okt_core.teaching.repair.search import MAX_CHARACTERS, Solutions, by_problem
from okt_core.teaching.work import is_recent, unsolved

EXAMINED = 20_000  # failing submissions: those that stand unsolved, then last tries and first tries, then the rest
WORTH_WORKERS = 8_000
MAX_CHANGES = 4  # a fix with more is a rewrite
MAX_EDITS = 30  # tokens
MIN_STUDENTS = 2
MOSTLY = 0.75
VARIANTS = 3  # other ways of writing a mistake that are listed

FINDINGS = pl.Schema(
    {
        "student_id": pl.String(),
        "step": pl.Int32(),
        "problem_id": pl.String(),
        "recent": pl.Boolean(),
        "mistake": pl.String(),  # the same for all who made it on this problem
        "change": pl.String(),  # the same for all who wrote it in the same way
        "title": pl.String(),  # in this student's own names. Code stands between backticks.
        "summary": pl.String(),  # a title that quotes no code
        "compiles": pl.Boolean(),
        "code": pl.String(),
        "fix": pl.String(),
        "edits": pl.Int32(),  # tokens, from the code to the fix
        "alone": pl.Boolean(),  # whether the fix changes nothing else
        "still": pl.Boolean(),  # whether this is the last attempt at a problem that is not solved
    }
)


class Mend(NamedTuple):
    fix: str | None
    edits: int | None
    found: dict[str, tuple[str, str]]  # a title and a summary for each distinct change


def find_mistakes(submissions: pl.DataFrame, solutions: Callable[[str], Solutions]) -> pl.DataFrame:
    """A row of FINDINGS for each mistake in each failing submission. One may have several, or none with a name."""
    return pl.concat([FINDINGS.to_frame(), *by_problem(_in_problem, _failures(submissions), solutions, WORTH_WORKERS)])


def common_mistakes(findings: pl.DataFrame, language: Language) -> pl.DataFrame:
    """A row for each mistake that students share, with the example that is easiest to mend.

    The commonest come first, but compile errors last, or a forgotten semicolon would lead every problem's list.
    """
    makers = pl.col("student_id").n_unique()
    by_change, by_title = (-makers.over("problem_id", "change", *also).cast(int) for also in ([], ["title"]))
    best_first = by_change, ~pl.col("alone"), by_title, "edits", pl.col("code").str.len_chars()
    others = pl.col("title").filter(pl.col("change").is_first_distinct()).slice(1, VARIANTS)
    groups = (
        findings.sort(*best_first, *SUBMISSION_KEY, nulls_last=True)
        .group_by("problem_id", "mistake")
        .agg(
            pl.col("title", "summary", "compiles", "fix").first(),
            variants=others,
            example=pl.col("code").first(),
            students=pl.col("student_id").unique().sort(),
            still=pl.col("student_id").filter("still").unique().sort(),
            lately=pl.col("student_id").filter("recent").n_unique(),
        )
    )
    size = pl.col("students").list.len()
    shared = groups.filter(size >= MIN_STUDENTS)
    # A classmate's fix is put in the example's own layout, so that only the change shows.
    fixes = [
        fix and (Solutions([fix], language).repair(code) or fix) for code, fix in shared.select("example", "fix").rows()
    ]
    shared = shared.with_columns(fix=pl.Series(fixes, dtype=pl.String))
    return shared.sort("problem_id", ~pl.col("compiles"), -size.cast(int), "title", "mistake")


def _failures(submissions: pl.DataFrame) -> pl.DataFrame:
    test, compiles = pl.element().struct, pl.col("compiled").fill_null(True)

    def next_code(condition: pl.Expr) -> pl.Expr:
        return pl.when(condition).then("code").backward_fill().over(EXERCISE_KEY)

    still = unsolved(submissions).select(*SUBMISSION_KEY, still=True)
    rows = (
        submissions.with_columns(
            compiles=compiles,
            recent=is_recent(),
            own_fix=pl.when(compiles).then(next_code(pl.col("correct"))).otherwise(next_code(pl.col("compiled"))),
            last_try=pl.col("correct").shift(-1).over(EXERCISE_KEY).fill_null(False),
        )
        .filter(~pl.col("correct"), pl.col("code").str.strip_chars().str.len_chars().is_between(1, MAX_CHARACTERS))
        .join(still, on=SUBMISSION_KEY, how="left", maintain_order="left")
        .with_columns(pl.col("still").fill_null(False))
        .sort(~pl.col("still"), ~pl.col("last_try"), "attempt", maintain_order=True)
        .head(EXAMINED)
    )
    failed = pl.col("tests").list.eval(test["test_id"].filter(test["verdict"] != PASSED))
    # Failing every test tells no mistake from another.
    telling = failed.list.len().is_between(0, pl.col("tests").list.len(), closed="none")
    symptom = pl.when(telling).then(failed.list.sort().list.join("\n")).when(failed.list.len() > 0).then(pl.lit(""))
    return rows.with_columns(failed=symptom).drop("tests")


def _in_problem(failures: pl.DataFrame, solutions: Solutions) -> pl.DataFrame:
    rows = failures.to_dicts()
    inputs = [(row["code"], row["own_fix"], row["compiles"], row["compiler_message"]) for row in rows]
    mends = {each: _mend(*each, solutions) for each in dict.fromkeys(inputs)}
    symptoms: dict[str, Counter[str | None]] = defaultdict(Counter)  # None where the log has no verdicts
    for row, each in zip(rows, inputs, strict=True):
        if len(found := mends[each].found) == 1:
            symptoms[next(iter(found))][row["failed"]] += 1
    group, findings = _same_effect(symptoms), []
    for row, each in zip(rows, inputs, strict=True):
        fix, edits, found = mends[each]
        row |= {"fix": fix, "edits": edits, "alone": len(found) == 1}
        for mistake, change in {group[key]: key for key in found if key in group}.items():
            words = dict(zip(("title", "summary"), found[change], strict=True))
            findings.append(row | words | {"mistake": mistake, "change": change})
    return pl.DataFrame(findings, FINDINGS)


def _same_effect(symptoms: dict[str, Counter[str | None]]) -> dict[str, str]:
    """Changes without which programs mostly fail the very same tests are one mistake, written in different ways."""
    first: dict[str, str] = {}
    group = {}
    for key, seen in sorted(symptoms.items(), key=lambda item: -item[1].total()):
        known = seen.total() - seen[None]
        tests = next((tests for tests, count in seen.items() if tests and count >= MOSTLY * known), None)
        group[key] = first.setdefault(tests, key) if tests else key
    return group


def _mend(code: str, own_fix: str | None, compiles: bool, message: str | None, solutions: Solutions) -> Mend:
    language = solutions.language
    lexed, variables = _read(code, language)
    fixes = [own_fix] if own_fix else []
    fixes += solutions.nearest(lexed.tokens, 1) if compiles or not own_fix else []
    options = [_in_names_of(lexed, variables, *_read(fix, language)) for fix in fixes]
    distances = [Levenshtein.distance(lexed.tokens, option.tokens) for option in options]
    edits = min(distances, default=MAX_EDITS + 1)
    fixed = options[distances.index(edits)] if edits <= MAX_EDITS else None
    if not compiles and message and (error := _first_error(message, lexed.tokens)):
        found = {error: (f"Does not compile: {error}",) * 2}
    else:
        found = _named(changes(lexed, fixed, language), variables, compiles) if fixed else {}
    return Mend(fixed.text(), edits, found) if fixed else Mend(None, None, found)


@lru_cache(maxsize=2048)
def _read(code: str, language: Language) -> tuple[Lexed, set[str]]:
    """With its variables."""
    lexed = lex(code, language)
    return lexed, {lexed.tokens[at] for at in variable_positions(lexed.tokens)}


def _in_names_of(program: Lexed, theirs: set[str], fix: Lexed, ours: set[str]) -> Lexed:
    pairs = {} if ours == theirs else match_names(fix.tokens, ours, program.tokens, theirs, ())
    return fix._replace(tokens=rename(fix.tokens, without_clashes(pairs, ours, ())))


def _named(found: list[Change], variables: set[str], compiles: bool) -> dict[str, tuple[str, str]]:
    found = [each for each in found if not each.only_braces] or found
    named = {}
    for each in found if len(found) <= MAX_CHANGES else []:
        if not compiles:
            each = each._replace(place="")  # a semicolon is forgotten in the same way anywhere
        sides = (anonymous(side, variables) for side in (each.old, each.new))
        old, new = (" ".join(token for token in side if each.only_braces or token not in "{}") for side in sides)
        prefix = "" if compiles else "Does not compile: "
        named[f"{prefix}{old} → {new} {each.place}"] = prefix + each.title, prefix + each.summary
    return named


def _first_error(message: str, tokens: list[str]) -> str:
    """Without its place, or any word from the program, so that the same error reads alike for everyone."""
    lines = [line for line in message.splitlines() if line.strip()]
    raised = re.findall(r"^(?:Sorry: )?(\w+Error: .*)", message, re.MULTILINE)  # after a line of the program
    line = next((line for line in (*raised, *lines) if "error" in line.lower()), "".join(lines[:1]))
    line = re.sub(r" \([^()]*line \d+\)| on line \d+", "", line.rstrip())
    text = re.sub(r"^.*?\berror\b[^:]*:\s*|^\s*(?:line )?\d+:\s*", "", line, count=1).strip(" .")
    own = {word for token in tokens if is_name(token) or len(token) > 2 for word in re.findall(r"\w+", token)}
    return re.sub(r"\w+", lambda word: "…" if word[0] in own and word[0] not in RESERVED else word[0], text)[:120]
