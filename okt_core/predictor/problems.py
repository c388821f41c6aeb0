"""Which of a log's problems are the ones that the model was trained on."""

import re

import polars as pl

from okt_core.bags import overlap
from okt_core.logs.prompts import stand_in_prompt
from okt_core.logs.schema import Log

SAME_PROMPT = 0.8  # the overlap of words above which a prompt was only reworded


def words(prompt: str) -> set[str]:
    return set(re.findall(r"\w+", prompt.lower()))


def match_problems(problems: pl.DataFrame, known: pl.DataFrame) -> tuple[dict[str, str], pl.DataFrame]:
    """The model's id for each of the log's problems, and a table of problems under those ids.

    Courses number their problems alike, so an equal id is not enough where both sides have prompts.
    """
    ours, theirs = _real_prompts(known), _real_prompts(problems)
    by_prompt = {prompt: problem for problem, prompt in reversed(ours.items()) if prompt}
    ids = {}
    for problem, prompt in theirs.items():
        if problem in ours and _agree(prompt, ours[problem]):
            ids[problem] = problem
        elif prompt and prompt in by_prompt and by_prompt[prompt] not in {*theirs, *ids.values()}:
            ids[problem] = by_prompt[prompt]
        else:
            ids[problem] = f"{problem} (with another prompt)" if problem in ours else problem
    renamed = problems.with_columns(pl.col("problem_id").replace_strict(ids))
    return ids, pl.concat([known, renamed]).unique("problem_id", keep="first", maintain_order=True)


def course_order(log: Log, known: pl.DataFrame, trained: set[str]) -> list[str]:
    """The problems that students will come to, by the log's ids. A sheet may list some that were never set."""
    ids, _ = match_problems(log.problems, known)
    tried = set(log.submissions["problem_id"])
    if trained.isdisjoint(ids[problem] for problem in tried):
        return list(ids)  # another course altogether
    local = {problem: problem for problem in known["problem_id"] if problem not in ids}
    local |= {known_as: problem for problem, known_as in ids.items()}
    return [
        problem
        for known_as in dict.fromkeys([*known["problem_id"], *ids.values()])
        if (problem := local.get(known_as)) and (problem in tried or known_as in trained)
    ]


def _real_prompts(problems: pl.DataFrame) -> dict[str, str | None]:
    return dict(problems.select("problem_id", pl.when(pl.col("prompt") != stand_in_prompt()).then("prompt")).rows())


def _agree(one: str | None, other: str | None) -> bool:
    return one is None or other is None or one == other or overlap([words(one)], [words(other)]).item() > SAME_PROMPT
