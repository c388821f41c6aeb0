"""Score the test students' predictions beside the baselines."""

import polars as pl

from okt_core import layout
from okt_core.evaluation.evaluate import evaluate, headlines
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.logs.schema import Log
from okt_core.settings import Language


def run(language: Language, evaluation: EvaluationSettings) -> dict[str, float]:
    predictions, sequences = pl.read_parquet(layout.PREDICTIONS), pl.read_parquet(layout.SEQUENCES)
    histories = sequences.join(predictions, on="student_id", how="semi")
    training, log = sequences.filter(split="train"), Log.load(layout.SNAPSHOT)
    metrics = evaluate(
        predictions, histories, training, log.problems, language, evaluation, layout.REPORTS, log.submissions
    )
    return {metric: each["model"] for metric, each in headlines(metrics)["all"].items() if each["model"] is not None}
