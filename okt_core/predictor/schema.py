"""The tables that a predictor returns."""

import polars as pl

CANDIDATE = pl.Struct({"code": pl.String(), "probability": pl.Float64()})
TEST_RISK = pl.Struct({"test_id": pl.String(), "p_fail": pl.Float64()})

# next.parquet: a submission that has not happened yet.
FORECASTS = pl.Schema(
    {
        "student_id": pl.String(),
        "step": pl.Int32(),
        "cohort": pl.String(),
        "problem_id": pl.String(),
        "attempt": pl.Int32(),
        "seen_problem": pl.Boolean(),  # whether training students answered this problem
        "predicted_code": pl.String(),
        "candidates": pl.List(CANDIDATE),  # distinct programs; the first is predicted_code
        "p_correct": pl.Float64(),
        "p_stuck": pl.Float64(),  # that neither this attempt nor the two after it is correct
        "test_risks": pl.List(TEST_RISK),  # empty where training saw no test results for the problem
    }
)

# predictions.parquet: a past submission, predicted from what came before it, beside what happened.
PREDICTIONS = pl.Schema(
    {
        **FORECASTS,
        "actual_code": pl.String(),
        "correct": pl.Boolean(),
        "parsed": pl.Boolean(),
        "anonymous_code": pl.String(),  # the same model, with the student's history hidden
        "anonymous_p_correct": pl.Float64(),
        "nats": pl.Float64(),  # the generator's loss, summed over the tokens that fit its context
        "tokens": pl.Int32(),
        "bytes": pl.Int32(),  # of those tokens
        "cut": pl.Boolean(),  # whether some did not fit
    }
)
