"""Score a trained model on another log."""

from pathlib import Path
from typing import Any

import polars as pl

from okt_core import layout
from okt_core.errors import OktError
from okt_core.evaluation.evaluate import evaluate
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.files import read_json, write_json, write_table
from okt_core.logs.schema import Log, content_hash
from okt_core.predictor.model import Predictor
from okt_core.syntax.inference import refuse_other_language


def evaluate_cohort(predictor: Predictor, log: Log, out: Path) -> dict[str, Any]:
    """Predict every submission of the students that the model has not seen, and write the scores into `out`."""
    refuse_other_language(log.submissions, predictor.manifest.language)
    known = predictor.trained_on(log)
    rows = predictor.histories(log.submissions.filter(~pl.col("student_id").is_in(known)))
    if rows.is_empty():
        raise OktError(
            f"There is nobody to score: the model was trained on all {len(known)} of the log's students. "
            "`okt backtest` scores those."
        )
    predictions = predictor.predict_past(rows, log.problems, rows["student_id"].is_not_null())
    write_table(predictions, out / layout.PREDICTIONS.name)

    # The baselines learn from the model's own answers, so they too need its ids for the problems.
    (rows, problems), answers = predictor.renamed(rows, log.problems), predictor.answers
    training = answers.drop("stuck").with_columns(code_hash=pl.Series(map(content_hash, answers["code"])))
    predictions = predictions.with_columns(rows["problem_id"])
    language = predictor.manifest.language
    metrics = evaluate(predictions, rows, training, problems, language, EvaluationSettings(), out, log.submissions)
    counts = {"students": rows["student_id"].n_unique(), "left_out_students": len(known)}
    write_json(read_json(out / layout.METRICS.name) | counts, out / layout.METRICS.name)
    return metrics | counts
