"""The one way to predict. The pipeline, the commands and the Python API all come through `Predictor.predict`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy.special import expit

from okt_core.errors import OktError
from okt_core.files import atomic_write
from okt_core.logs.schema import SUBMISSION_KEY, Log
from okt_core.logs.sequences import to_sequences
from okt_core.logs.settings import SplitSettings
from okt_core.predictor import classmates, format1
from okt_core.predictor import folder as files
from okt_core.predictor.fitted import Fitted
from okt_core.predictor.forecasting import by_generator, by_retrieval
from okt_core.predictor.networks import Networks
from okt_core.predictor.outcomes.record import record_features
from okt_core.predictor.outcomes.silence import with_absence
from okt_core.predictor.outcomes.upcoming import Paths, blank_rows
from okt_core.predictor.problems import course_order, match_problems
from okt_core.predictor.request import Request
from okt_core.predictor.retrieval.index import Index
from okt_core.predictor.retrieval.simulation import simulate_class
from okt_core.predictor.schema import FORECAST, FORECASTS, PREDICTIONS
from okt_core.teaching.mastery import POINTS, mastery
lazy from okt_core.syntax.inference import refuse_other_language
lazy from okt_core.syntax.parsing import find_parsed
lazy from okt_core.teaching.hints import hints
lazy from okt_core.training.progress import progress_bar

ROW_KEY = [*SUBMISSION_KEY, "cohort", "problem_id", "attempt"]

type Id = str | int  # ids are text, but many look like numbers

logger = logging.getLogger(__name__)


class Live(NamedTuple):
    """The index, extended with a log up to some moment."""

    log: Log
    ids: dict[str, str]  # the model's own for each of the log's problems
    problems: pl.DataFrame  # under those ids
    extended: Index
    numbers: dict[str, int]  # of the log's students, as classmates


class Predictor:
    def __init__(self, folder: str | Path, cache: Path | None = None, tracer: str | None = None) -> None:
        """Each part is loaded when first needed. `cache` is a folder for code vectors; `tracer` a class to trust."""
        self.folder = folder = Path(folder)
        self.networks = Networks(folder, cache, tracer)
        self.manifest = files.Manifest.load(folder)
        with files.intact(folder):
            self.problems, self.answers, self.members = (
                pl.read_parquet(folder / name) for name in (files.PROBLEMS, files.ANSWERS, files.MEMBERS)
            )
        if self.manifest.format_version == 1:
            self.answers, self.members = format1.tables(self.answers)
        self.index = Index(self.answers, self.manifest.language)
        self._live: Live | None = None

    @classmethod
    def load(cls, folder: str | Path, cache: Path | None = None, tracer: str | None = None) -> Self:
        """Open a model folder, and read now all that a prediction needs of it."""
        predictor = cls(folder, cache, tracer)
        tuning, networks = predictor.fitted.tuning.values(), predictor.networks
        _ = networks.code_encoder, networks.prompt_encoder, networks.knowledge
        samples = predictor.manifest.predictor.samples and any(each.generator_share for each in tuning)
        _ = (predictor.is_greedy or samples) and networks.writer
        return predictor

    def save(self, folder: str | Path) -> None:
        """Write a model folder of the present format. It may replace a model folder, but nothing else."""
        folder = Path(folder)
        if folder.exists() and not (folder / files.ANSWERS).exists() and (folder.is_file() or any(folder.iterdir())):
            raise OktError(f"{folder} exists and is not a model folder, so it was left as it is.")
        with atomic_write(folder) as draft:
            self.manifest.save(draft)
            files.write_tables(draft, self.answers, self.problems, self.members)
            files.copy_networks([self.folder / name for name in files.NETWORKS], draft)
            self.fitted.save(draft / files.FITTED)
        if folder.samefile(self.folder):
            self.manifest = files.Manifest.load(folder)

    @property
    def is_greedy(self) -> bool:
        return self.manifest.predictor.method == "greedy"

    @cached_property
    def fitted(self) -> Fitted:
        with files.intact(self.folder):
            old = self.manifest.format_version == 1
            stored = format1.fitted(self.folder) if old else Fitted.load(self.folder / files.FITTED)
        if stored.scorers:
            return stored
        logger.warning("Fitting the rankers of %s for this release. To keep them, `save` the model.", self.folder)
        return replace(Fitted.fit(self.index, self.manifest.seed, not self.is_greedy), tuning=stored.tuning)

    def predict_next(
        self, log: Log, student: Id | None = None, problem: Id | None = None, top: int | None = None
    ) -> pl.DataFrame:
        """The next submission of one student or of all: to `problem`, or else to the one that they come to next."""
        submissions = log.submissions if student is None else log.submissions.filter(student_id=str(student))
        if submissions.is_empty():
            raise OktError(f"The log has no submission by student {student!r}.")
        if top is not None and top < 1:
            raise OktError(f"The number of programs to predict must be at least 1, not {top}.")
        if problem is None:
            wanted = self.paths(log).next_problems(submissions, resubmit=self.manifest.split.attempts != "first")
        else:
            self._own_id(problem := str(problem), log)
            wanted = submissions.select(pl.col("student_id").unique(maintain_order=True), problem_id=pl.lit(problem))
        rows = self._followed_by(self.histories(submissions), blank_rows(submissions, wanted))
        forecasts = self.predict(rows, log.problems, rows["student_id"].is_last_distinct(), top, known=log)
        return with_absence(forecasts, log.submissions).select(*FORECASTS)

    def predict_past(self, rows: pl.DataFrame, problems: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
        """`predict`, beside what was really submitted, what each network says of it, and the student-blind forecast."""
        request, past = self.request(rows, problems, wanted), rows.filter(wanted)
        ids = request.rows["problem_id"][request.at]
        strangers = ids.unique().sort().to_frame().with_columns(student_id="problem_id")
        blank = self._followed_by(rows.clear(), blank_rows(rows.clear(), strangers))
        anonymous = self.predict(blank, request.problems, blank["parsed"], top=1).select(
            own_id="problem_id", anonymous_code="predicted_code", anonymous_p_correct="p_correct"
        )
        return (
            self._answer(request, past, None)
            .with_columns(tracer_p_correct=expit(request.trace.logits[request.at], dtype=float))
            .hstack([*past.select("correct", "parsed", actual_code="code"), *request.loss(), ids.alias("own_id")])
            .join(anonymous, on="own_id", maintain_order="left")
            .select(*PREDICTIONS)
        )

    def predict(
        self,
        rows: pl.DataFrame,
        problems: pl.DataFrame,
        wanted: pl.Series,
        top: int | None = None,
        known: Log | None = None,
    ) -> pl.DataFrame:
        """A forecast for each wanted row of some `histories`, from that student's earlier rows and classmates' answers.

        `known` is the log as it stood before those rows, and adds to the answers. A `top` of 0 leaves out the code.
        """
        return self._answer(self.request(rows, problems, wanted, known), rows.filter(wanted), top)

    def chances(self, log: Log, wanted: pl.DataFrame) -> pl.Series:
        """The chance that a first attempt is correct, for each `student_id`, `step` and `problem_id` wanted.

        It reads only the results of that student's rows before that step, and classmates' rates, so it is quick.
        """
        live = self.live(log)
        rows = log.submissions.join(wanted, on="student_id", how="semi", maintain_order="left")
        rows = self._kept(rows)
        wanted = wanted.with_columns(pl.col("step").cast(pl.Int32), attempt=1, cohort=pl.lit(None, pl.String))
        rows, wanted = (_as_known(each, live.ids, live.numbers) for each in (rows, wanted))
        features = record_features(rows, wanted, live.extended.answers).to_dict()
        return pl.Series("p_correct", expit(self.fitted.scorers["record.success"](features)), pl.Float64)

    def simulate(self, problem: Id, students: int, log: Log | None = None, seed: int = 0) -> pl.DataFrame:
        """A made-up class's first attempts at `problem`. A `log` adds its answers to those that they are drawn from."""
        problem = str(problem)
        pool = (self.index if log is None else self.live(log).extended).pool(self._own_id(problem, log))
        if students < 1:
            raise OktError(f"The number of students to simulate must be at least 1, not {students}.")
        if not len(pool):
            raise OktError(f"Nobody has answered problem {problem!r} yet. Pass a `log` that has answers to it.")
        drawn = simulate_class(pool, students, self.manifest.language, np.random.default_rng(seed))
        rows = [(problem, new.code, new.words != pool.programs[at].words, pool.scores[at]) for at, new in drawn]
        schema = {"problem_id": pl.String, "code": pl.String, "spliced": pl.Boolean, "source_score": pl.Float32}
        return pl.DataFrame(rows, schema, orient="row").with_row_index("student")

    def hints(self, log: Log, student: Id | None = None) -> pl.DataFrame:
        """A fix for each unsolved problem, from the log's and the model's passing programs, and steps toward it."""
        local = {own: problem for problem, own in self.live(log).ids.items()}
        answers = self.answers.with_columns(pl.col("problem_id").replace_strict(local, default=None))
        return hints(log.submissions, self.manifest.language, answers, None if student is None else str(student))

    def mastery(self, log: Log, points: int = POINTS) -> pl.DataFrame:
        """Each student's chance of success on each concept's problems, at up to `points` moments."""
        return mastery(log, self.manifest.language, self.chances, points)

    def states(self, log: Log) -> pl.DataFrame:
        """Each student's knowledge state before each of their submissions."""
        return self.trace(self.histories(log.submissions), log.problems)

    def embed(self, codes: Sequence[str]) -> np.ndarray:
        """A vector for each program, as the pipeline publishes them."""
        if isinstance(codes, str):
            raise OktError("`embed` takes a list of programs. For one, pass [code].")
        return self.networks.code_encoder.embed(list(codes))

    def trace(self, rows: pl.DataFrame, problems: pl.DataFrame) -> pl.DataFrame:
        states = self.networks.trace(*self.renamed(rows, problems)).states
        return rows.select(*SUBMISSION_KEY, "problem_id", state=pl.Series(states))

    def histories(self, submissions: pl.DataFrame) -> pl.DataFrame:
        """Submissions flagged, filtered and cut as they were in training."""
        parsed = find_parsed(submissions, self.manifest.language, self.networks.parsing)
        return to_sequences(submissions.with_columns(parsed), self.manifest.split)

    def paths(self, log: Log) -> Paths:
        course = course_order(log, self.live(log).ids, self.problems, set(self.answers["problem_id"]))
        return Paths(log.submissions, course)

    def live(self, log: Log) -> Live:
        """The log's students join the index. Those who were in it already replace their stored answers."""
        if self._live is None or self._live.log is not log:
            refuse_other_language(log.submissions, self.manifest.language)
            ids, problems = self._match(log.submissions, log.problems)
            rows = self._kept(log.submissions).with_columns(pl.col("problem_id").replace(ids))
            rows = classmates.number(rows, start=self.members["classmate"][-1] + 1)
            stored = self.answers.filter(~pl.col("classmate").is_in([*self._recognise(rows).values()]))
            new = classmates.as_answers(rows, self.manifest.predictor.pool_size, log.submissions)
            answers = pl.concat([stored[:, classmates.COLUMNS], new])
            numbers = dict(rows.select("student_id", "classmate").unique().iter_rows())
            self._live = Live(log, ids, problems, Index(answers, self.manifest.language), numbers)
        return self._live

    def request(
        self, rows: pl.DataFrame, problems: pl.DataFrame, wanted: pl.Series, known: Log | None = None
    ) -> Request:
        _, ids, problems, index, numbers = (
            self.live(known) if known else (None, *self._match(rows, problems), self.index, {})
        )
        # Only rows before the first that is wanted, or a later submission could sway an earlier prediction.
        earlier = rows.with_columns(wanted=wanted).filter(
            ~pl.col("wanted").cum_max().over("student_id"), ~pl.col("student_id").is_in([*numbers])
        )
        numbers = self._recognise(earlier.with_columns(pl.col("problem_id").replace(ids))) | numbers
        rows = _as_known(rows, ids, numbers)
        return Request(rows, problems, np.flatnonzero(wanted), index, self.networks, self.manifest.seed)

    def renamed(self, rows: pl.DataFrame, problems: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Both tables, with the model's own id for each problem that it knows."""
        ids, problems = self._match(rows, problems)
        return rows.with_columns(pl.col("problem_id").replace(ids)), problems

    def trained_on(self, log: Log) -> list[str]:
        """The log's students who were training or validation students, known by what they submitted."""
        rows = self._trained_part(self.renamed(self.histories(log.submissions), log.problems)[0])
        found = classmates.among_members(rows, self.members)
        if self.manifest.format_version == 1:
            found.update(format1.members(self.folder, log.submissions["student_id"].unique().to_list()))
        return sorted(found)

    def _match(self, rows: pl.DataFrame, problems: pl.DataFrame) -> tuple[dict[str, str], pl.DataFrame]:
        return match_problems(rows, problems, self.answers, self.problems)

    def _own_id(self, problem: str, log: Log | None) -> str:
        ids = {each: each for each in self.problems["problem_id"]} | (self.live(log).ids if log else {})
        if problem not in ids:
            raise OktError(f"Neither the log, its prompts nor the model has a problem {problem!r}.")
        return ids[problem]

    def _kept(self, submissions: pl.DataFrame) -> pl.DataFrame:
        """The attempts that training kept, without the cost of parsing them."""
        return to_sequences(submissions.with_columns(parsed=True), self.manifest.split)

    def _recognise(self, rows: pl.DataFrame) -> dict[str, int]:
        return classmates.recognise(self._trained_part(rows), self.members)

    def _trained_part(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(pl.col("problem_id").is_in(self.answers["problem_id"].unique().implode()))

    def _answer(self, request: Request, wanted_rows: pl.DataFrame, top: int | None) -> pl.DataFrame:
        settings = self.manifest.predictor if top is None else replace(self.manifest.predictor, top=top)
        seen = request.rows["problem_id"][request.at].is_in(self.answers["problem_id"].unique().implode())
        method = by_generator if self.is_greedy else partial(by_retrieval, seen=seen.to_numpy())
        forecasts = []
        with progress_bar("predicting", len(request.at), unit="submission") as bar:
            for forecast in method(self.fitted, request, settings):
                forecasts.append(forecast.columns())
                bar.update()
        return pl.DataFrame(forecasts, FORECAST).with_columns(*wanted_rows[ROW_KEY], seen_problem=seen)

    def _followed_by(self, histories: pl.DataFrame, blanks: pl.DataFrame) -> pl.DataFrame:
        rows = pl.concat([histories, blanks.with_columns(parsed=True)], how="diagonal").sort(SUBMISSION_KEY)
        return to_sequences(rows, SplitSettings(max_length=self.manifest.split.max_length))


def _as_known(rows: pl.DataFrame, ids: dict[str, str], numbers: dict[str, int]) -> pl.DataFrame:
    """With the model's ids for problems, and the index's numbers for students."""
    classmate = pl.col("student_id").replace_strict(numbers, default=None, return_dtype=pl.Int32)
    return rows.with_columns(pl.col("problem_id").replace(ids), classmate=classmate)
