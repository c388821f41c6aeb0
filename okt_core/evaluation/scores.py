"""scores.parquet: a row for each predicted submission, holding all that any metric needs of it.

`code`, `p_correct` and `stuck_risk` are structs with a field for each method.
"""

import polars as pl

from okt_core.evaluation.code_baselines import predict_code, previous_attempt
from okt_core.evaluation.code_scores import score_code
from okt_core.evaluation.outcome_baselines import failure_rates, predict_correctness, verdicts
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.logs.outcomes import stuck
from okt_core.logs.schema import SUBMISSION_KEY
from okt_core.settings import Language


def score_rows(
    predictions: pl.DataFrame,
    histories: pl.DataFrame,
    training: pl.DataFrame,
    problems: pl.DataFrame,
    language: Language,
    settings: EvaluationSettings,
    submissions: pl.DataFrame | None = None,
) -> pl.DataFrame:
    rows, histories = predictions, histories.sort(SUBMISSION_KEY)
    whole = histories if submissions is None else submissions.join(histories, on="student_id", how="semi")
    for more in (
        whole.sort(SUBMISSION_KEY).select(*SUBMISSION_KEY, stuck()),
        histories.select(*SUBMISSION_KEY, previous=previous_attempt()),
        predict_code(histories, training, problems, language, settings.pool_size),
        predict_correctness(histories, training, settings.seed),
        _test_results(predictions, histories, training),
    ):
        rows = rows.join(more, on=SUBMISSION_KEY, how="left", maintain_order="left")
    rows = rows.sort("problem_id", *SUBMISSION_KEY)  # neighbouring rows then share programs
    return rows.select(
        *SUBMISSION_KEY,
        *("problem_id", "attempt", "seen_problem", "correct", "parsed", "stuck", "nats", "tokens", "bytes", "cut"),
        "tests",
        code=score_code(rows, language),
        p_correct=pl.struct(
            "difficulty", "features", model="p_correct", student_hidden="anonymous_p_correct", tracer="tracer_p_correct"
        ),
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
