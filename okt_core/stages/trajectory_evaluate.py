"""Choose an LSTM on the validation students, and score every model on the test students."""

import polars as pl

from okt_core.evaluation.settings import EvaluationSettings
from okt_core.files import read_json, write_csv, write_json
from okt_core.trajectories.layout import ACCURACY, FIGURE, METRICS, PREDICTIONS, SIMULATED
from okt_core.trajectories.metrics import CHOSEN, accuracy_by_length, choose, summarise
from okt_core.trajectories.settings import TrajectorySettings


def run(evaluation: EvaluationSettings, trajectories: TrajectorySettings) -> dict[str, float]:
    predictions, encoder = pl.read_parquet(PREDICTIONS), read_json(ACCURACY)
    chosen = choose(predictions)
    metrics = summarise(predictions.with_columns(pl.col(chosen).alias(CHOSEN)), evaluation)
    about = {
        "source": "log" if trajectories.reads_log else trajectories.exercise,
        "simulated": trajectories.source == SIMULATED,
        "success": trajectories.success if trajectories.reads_log else "solved",
        "chosen": chosen,
        "encoder": {"accuracy": encoder.get("output_accuracy"), "majority": encoder.get("commonest_output_accuracy")},
    }
    write_json(about | metrics, METRICS)
    write_csv(accuracy_by_length(metrics), FIGURE)
    return {f"{name}_auc": scores["auc"]["value"] for name, scores in metrics["pooled"]["all"]["models"].items()}
