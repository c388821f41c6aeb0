"""Fit the baselines and the LSTMs, and predict every trajectory with each."""

import polars as pl

from okt_core.files import write_table
from okt_core.training.checkpoints import resumable
from okt_core.trajectories.course import Course
from okt_core.trajectories.layout import COURSE, PREDICTIONS, VECTORS
from okt_core.trajectories.models import predict_success
from okt_core.trajectories.settings import TrajectorySettings


def run(seed: int, trajectories: TrajectorySettings) -> None:
    course, vectors = Course.load(COURSE), pl.read_parquet(VECTORS)
    with resumable("trajectory_train", COURSE, VECTORS, trajectories.lstm, seed) as checkpoints:
        write_table(predict_success(course, vectors, trajectories.lstm, seed, checkpoints), PREDICTIONS)
