"""scores.parquet: a row for each predicted submission, holding all that any metric needs of it.

`code`, `p_correct` and `stuck_risk` are structs with a field for each method.
"""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import polars as pl

from okt_core.evaluation.code_baselines import pooled_answers, predict_code, previous_attempt
from okt_core.evaluation.codebleu import CodeBleu, codebleu
from okt_core.evaluation.outcome_baselines import failure_rates, predict_correctness, verdicts
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.evaluation.similarity import Edit, edit, length, similarity
from okt_core.logs.outcomes import stuck
from okt_core.logs.schema import SUBMISSION_KEY
from okt_core.settings import Language
from okt_core.syntax.lexer import lex

BEST_OF = 5
CODE_BASELINES = ("majority", "copy", "consensus", "neighbours")

_lex = lru_cache(maxsize=1024)(lex)


def score_rows(
    predictions: pl.DataFrame,
    histories: pl.DataFrame,
    training: pl.DataFrame,
    problems: pl.DataFrame,
    language: Language,
    settings: EvaluationSettings,
) -> pl.DataFrame:
    histories = histories.sort(SUBMISSION_KEY)
    pooled = pooled_answers(training, settings.pool_size)
    rows = predictions.with_columns(
        top=pl.concat_list("predicted_code", pl.col("candidates").list.eval(pl.element().struct["code"]).fill_null([]))
        .list.unique(maintain_order=True)
        .list.head(BEST_OF)
    )
    known = [histories["code"], pooled["code"], rows["actual_code"], rows["anonymous_code"], rows["top"].explode()]
    scorer = CodeBleu(pl.concat(known), language)
    for more in (
        histories.select(*SUBMISSION_KEY, stuck(), previous=previous_attempt()),
        predict_code(histories, training, pooled, problems, scorer),
        predict_correctness(histories, training, settings.seed),
        _test_results(predictions, histories, training),
    ):
        rows = rows.join(more, on=SUBMISSION_KEY, how="left", maintain_order="left")
    rows = rows.sort("problem_id", *SUBMISSION_KEY)
    scorer.add(rows["majority"])
    # A few rows at a time, so that every method finds the real programs' tokens still cached.
    code = pl.concat(_score_code(some, scorer, language) for some in rows.iter_slices(100))
    return rows.select(
        *SUBMISSION_KEY,
        *("problem_id", "attempt", "seen_problem", "correct", "parsed", "stuck", "nats", "tokens", "bytes", "cut"),
        "tests",
        code=code,
        p_correct=pl.struct("difficulty", "features", model="p_correct", student_hidden="anonymous_p_correct"),
        stuck_risk=pl.struct(model="p_stuck", attempts="attempt"),
    ).sort(SUBMISSION_KEY)


def _test_results(predictions: pl.DataFrame, histories: pl.DataFrame, training: pl.DataFrame) -> pl.DataFrame:
    """The tests that have a verdict, a predicted chance of failing and a training failure rate."""
    risks = predictions.select(*SUBMISSION_KEY, "test_risks").explode("test_risks").unnest("test_risks")
    return (
        verdicts(histories)
        .join(risks, on=[*SUBMISSION_KEY, "test_id"], maintain_order="left")
        .join(failure_rates(training), on=["problem_id", "test_id"], maintain_order="left")
        .group_by(SUBMISSION_KEY)
        .agg(tests=pl.struct("failed", risk=pl.struct("failure_rate", model="p_fail")))
    )


def _score_code(rows: pl.DataFrame, scorer: CodeBleu, language: Language) -> pl.Series:
    actual = rows["actual_code"].to_list()
    best = [
        top[np.argmax(codebleu(scorer.counts(top, [real] * len(top))))]
        for top, real in zip(rows["top"].to_list(), actual, strict=True)
    ]
    methods = {"model": rows["predicted_code"].to_list(), "student_hidden": rows["anonymous_code"].to_list()}
    methods |= {"best_of_5": best} | {name: rows[name].to_list() for name in CODE_BASELINES}
    score = partial(_score_method, actual=actual, previous=rows["previous"].to_list(), scorer=scorer, language=language)
    return pl.DataFrame({name: score(codes) for name, codes in methods.items()}).to_struct()


def _score_method(
    codes: list[str], actual: list[str], previous: Sequence[str | None], scorer: CodeBleu, language: Language
) -> pl.Series:
    made, real = ([_edit(*pair, language) for pair in zip(previous, side, strict=True)] for side in (codes, actual))
    columns = {
        "text": codes,
        "counts": scorer.counts(codes, actual),
        "lexed_counts": scorer.counts(codes, actual, lexed=True),
        "similarity": list(map(similarity, codes, actual)),
        "exact": [code.split() == other.split() for code, other in zip(codes, actual, strict=True)],
        "length": list(map(length, codes)),
        "actual_length": list(map(length, actual)),
        "changes": [change.total() for change in made],
        "actual_changes": [change.total() for change in real],
        "changes_matched": [(one & other).total() for one, other in zip(made, real, strict=True)],
    }
    return pl.DataFrame(columns).to_struct()


@lru_cache(maxsize=1024)
def _edit(before: str | None, after: str, language: Language) -> Edit:
    if before is None or before == after:
        return Edit()
    return edit(_lex(before, language).tokens, _lex(after, language).tokens)
