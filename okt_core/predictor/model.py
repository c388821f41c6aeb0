"""The one way to predict. The pipeline, the commands and the Python API all come through `Predictor.predict`."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import expit

from okt_core.errors import OktError
from okt_core.logs.schema import SUBMISSION_KEY, Log
from okt_core.logs.sequences import to_sequences
from okt_core.logs.settings import SplitSettings
from okt_core.predictor import folder as files
from okt_core.predictor.classroom import Classroom, recognise
from okt_core.predictor.consensus import Consensus
from okt_core.predictor.forecaster import load_forecasters
from okt_core.predictor.greedy import Greedy
from okt_core.predictor.networks import Networks
from okt_core.predictor.problems import course_order, match_problems
from okt_core.predictor.request import Forecast, Request
from okt_core.predictor.schema import FORECASTS, PREDICTIONS
from okt_core.predictor.upcoming import blank_rows, next_problems
from okt_core.syntax.parsing import find_faults
from okt_core.training.progress import progress_bar

ROW_KEY = [*SUBMISSION_KEY, "cohort", "problem_id", "attempt"]


class Predictor:
    def __init__(self, folder: Path, cache: Path | None = None) -> None:
        """Each part of the model is loaded when it is first needed. `cache` is a folder for code vectors."""
        self.folder, self.networks = folder, Networks(folder, cache)
        self.manifest = files.Manifest.load(folder)
        with files.intact(folder):
            self.answers = pl.read_parquet(folder / files.ANSWERS)
            self.problems = pl.read_parquet(folder / files.PROBLEMS)
            self.members = pl.read_parquet(folder / files.MEMBERS).to_series()

    @classmethod
    def load(cls, folder: str | Path, cache: Path | None = None) -> Self:
        """Open a model folder, and do all the slow work now, so that even the first prediction is quick."""
        predictor = cls(Path(folder), cache)
        method, networks = predictor.method, predictor.networks
        _ = networks.code_encoder, networks.prompt_encoder, networks.knowledge
        _ = method.uses_generator and networks.writer
        _ = isinstance(method, Consensus) and method.classroom.layout_habits
        return predictor

    @cached_property
    def classroom(self) -> Classroom:
        return Classroom(
            self.answers, dict(self.problems.select("problem_id", "prompt").rows()), self.manifest.language
        )

    @cached_property
    def method(self) -> Consensus | Greedy:
        if self.manifest.predictor.method == "greedy":
            return Greedy(self.answers)
        with files.intact(self.folder):
            forecasters = load_forecasters(self.folder / files.FORECASTERS)
        return Consensus(self.classroom, forecasters, self.manifest.predictor.samples)

    def predict_next(
        self, log: Log, student: str | None = None, problem: str | None = None, top: int | None = None
    ) -> pl.DataFrame:
        """The next submission of one student or of all: to `problem`, or else to the one that they come to next."""
        submissions = log.submissions if student is None else log.submissions.filter(student_id=student)
        if submissions.is_empty():
            raise OktError(f"The log has no submission by student {student!r}.")
        problems = pl.concat([log.problems, self.problems]).unique("problem_id", keep="first", maintain_order=True)
        if problem is None:
            course = course_order(log, self.problems, set(self.answers["problem_id"]))
            first_attempts_only = self.manifest.split.attempts == "first"
            wanted = next_problems(submissions, course, resubmit=not first_attempts_only)
        elif problem in problems["problem_id"]:
            wanted = submissions.select(pl.col("student_id").unique(maintain_order=True), problem_id=pl.lit(problem))
        else:
            raise OktError(f"Neither the log, its prompts nor the model has a problem {problem!r}.")
        rows = self._followed_by(self.histories(submissions), blank_rows(submissions, wanted))
        return self.predict(rows, problems, rows["student_id"].is_last_distinct(), top)

    def predict_past(self, rows: pl.DataFrame, problems: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
        """`predict`, beside what was really submitted, the generator's loss on it, and the student-blind forecast."""
        request, past = self.request(rows, problems, wanted), rows.filter(wanted)
        strangers = past.select(pl.col("problem_id").unique().sort()).with_columns(student_id="problem_id")
        blank = self._followed_by(rows.clear(), blank_rows(rows.clear(), strangers))
        anonymous = self.predict(blank, problems, blank["parsed"], top=1).select(
            "problem_id", anonymous_code="predicted_code", anonymous_p_correct="p_correct"
        )
        return (
            self._answer(request, past, None)
            .hstack(past.select("correct", "parsed", actual_code="code"))
            .hstack(request.loss())
            .join(anonymous, on="problem_id", maintain_order="left")
            .select(*PREDICTIONS)
        )

    def predict(
        self, rows: pl.DataFrame, problems: pl.DataFrame, wanted: pl.Series, top: int | None = None
    ) -> pl.DataFrame:
        """A forecast for each wanted row of some `histories`, made from that student's earlier rows alone."""
        return self._answer(self.request(rows, problems, wanted), rows.filter(wanted), top)

    def states(self, log: Log) -> pl.DataFrame:
        """Each student's knowledge state before each of their submissions."""
        return self.trace(self.histories(log.submissions), log.problems)

    def trace(self, rows: pl.DataFrame, problems: pl.DataFrame) -> pl.DataFrame:
        states = self.networks.trace(*self.renamed(rows, problems)).states
        return rows.select(*SUBMISSION_KEY, "problem_id", state=pl.Series(states))

    def histories(self, submissions: pl.DataFrame) -> pl.DataFrame:
        """Submissions flagged, filtered and cut as they were in training."""
        encoder = self.networks.code_encoder
        faults = find_faults(submissions["code"].to_list(), encoder.language, encoder.parsing)
        return to_sequences(submissions.with_columns(parsed=faults.is_null()), self.manifest.split)

    def request(self, rows: pl.DataFrame, problems: pl.DataFrame, wanted: pl.Series) -> Request:
        rows, problems = self.renamed(rows, problems)
        # Only rows before the first that is wanted, or a later submission could sway an earlier prediction.
        earlier = rows.with_columns(wanted=wanted).filter(~pl.col("wanted").cum_max().over("student_id"))
        members = earlier.filter(pl.col("student_id").is_in(self.trained_on(rows["student_id"])))
        classmates = recognise(members, self.answers, self.manifest.language)
        return Request(rows, problems, np.flatnonzero(wanted), self.networks, self.manifest.seed, classmates)

    def renamed(self, rows: pl.DataFrame, problems: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Both tables, with the model's own id for each problem that it knows."""
        ids, problems = match_problems(problems, self.problems)
        return rows.with_columns(pl.col("problem_id").replace_strict(ids)), problems

    def trained_on(self, student_ids: pl.Series) -> list[str]:
        """Those of the students who were training or validation students."""
        students = student_ids.unique()
        return students.filter(self.manifest.hashed(students).is_in(self.members.implode())).to_list()

    def _answer(self, request: Request, wanted_rows: pl.DataFrame, top: int | None) -> pl.DataFrame:
        if top is not None and top < 1:
            raise OktError(f"The number of programs to predict must be at least 1, not {top}.")
        forecasts = []
        with progress_bar("predicting", len(request.at), unit="submission") as bar:
            for forecast in self.method.forecast(request, top or self.manifest.predictor.top):
                forecasts.append(_columns(forecast))
                bar.update()
        seen = request.rows["problem_id"][request.at].is_in(self.answers["problem_id"].unique().implode())
        return pl.DataFrame(forecasts, FORECASTS).with_columns(*wanted_rows[ROW_KEY], seen_problem=seen)

    def _followed_by(self, histories: pl.DataFrame, blanks: pl.DataFrame) -> pl.DataFrame:
        rows = pl.concat([histories, blanks.with_columns(parsed=True)], how="diagonal").sort(SUBMISSION_KEY)
        return to_sequences(rows, SplitSettings(max_length=self.manifest.split.max_length))


def _columns(forecast: Forecast) -> dict[str, Any]:
    p_correct = float(expit(forecast.logit))
    return {
        "predicted_code": next(iter(forecast.candidates)),
        "candidates": [{"code": code, "probability": chance} for code, chance in forecast.candidates.items()],
        "p_correct": p_correct,
        "p_stuck": (1 - p_correct) * forecast.stuck,
        "test_risks": [
            {"test_id": test, "p_fail": (1 - p_correct) * chance} for test, chance in forecast.failing.items()
        ],
    }
