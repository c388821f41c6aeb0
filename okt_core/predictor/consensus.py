"""The default method: foresee the features of the next program, then build the program that matches them best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl
from scipy.special import softmax

from okt_core.predictor.candidates import propose
from okt_core.predictor.classroom import Classroom
from okt_core.predictor.forecaster import UNSEEN, Forecaster, kind_of
from okt_core.predictor.programs import Program, read_program
from okt_core.predictor.request import Forecast, Request
from okt_core.predictor.student import NOBODY, Situation, situations
from okt_core.workers import in_parallel

ROWS_A_PART = 40
PARTS_WORTH_WORKERS = 10

Task = tuple[Request, list[list[Program]]]  # with the generator's samples for each of its rows


@dataclass(frozen=True)
class Consensus:
    classroom: Classroom
    forecasters: dict[str, Forecaster]
    samples: int

    @property
    def uses_generator(self) -> bool:
        return any(each.tuning.generator_share for each in self.forecasters.values())

    def forecast(self, request: Request, top: int) -> Iterator[Forecast]:
        """The networks run here, perhaps on a GPU. The search is all Python, so workers share it."""
        written = {}
        if self.uses_generator:
            helped = [at for at, _, forecaster in self.walk(request) if forecaster.tuning.generator_share]
            written = self.sample(request, helped)
        uses_tracer = any(each.tuning.tracer_share for each in self.forecasters.values())
        traced = request.trace.logits[request.at] if uses_tracer else np.zeros(len(request.at))

        samples = (written.get(at, []) for at in request.at.tolist())
        tasks = [(part, list(islice(samples, len(part.at)))) for part in request.parts(ROWS_A_PART)]
        searched = chain.from_iterable(in_parallel(partial(self._search, top=top), tasks, PARTS_WORTH_WORKERS))
        for (forecast, tracer_share), logit in zip(searched, traced.tolist(), strict=True):
            yield forecast._replace(logit=forecast.logit + tracer_share * (logit - forecast.logit))

    def _search(self, task: Task, top: int) -> list[tuple[Forecast, float]]:
        """Each row's forecast without the tracer, and the share that the tracer is to have in it."""
        forecasts = []
        for (_, situation, forecaster), samples in zip(self.walk(task[0]), task[1], strict=True):
            tuning, weights = forecaster.tuning, forecaster.weigh(situation)
            outlook = forecaster.outlook(situation, weights).blend(samples, tuning.generator_share)
            programs = propose(situation, outlook, [sample for sample in samples if sample.parses], top)
            chances = softmax([merit / tuning.temperature for merit in programs.values()])
            candidates = dict(zip((each.lexed.text() for each in programs), chances.tolist(), strict=True))
            forecasts.append((Forecast(candidates, *forecaster.prospects(situation, weights)), tuning.tracer_share))
        return forecasts

    def sample(self, request: Request, rows: list[int]) -> dict[int, list[Program]]:
        written = request.write(np.array(rows, np.intp), self.samples)
        language = self.classroom.language
        return {at: [read_program(code, language) for code in codes] for at, codes in zip(rows, written, strict=True)}

    def walk(self, request: Request) -> Iterator[tuple[int, Situation, Forecaster]]:
        """Each row to predict, with the situation before it and the forecaster for that."""
        prompts, wanted = dict(request.problems.select("problem_id", "prompt").rows()), set(request.at.tolist())
        rows = request.rows.with_columns(at=pl.int_range(pl.len()))
        for (student,), history in rows.group_by("student_id", maintain_order=True):
            # The forecasters never saw a student's own answers among the classmates', so they must not now.
            before = situations(self.classroom, history, prompts, request.classmates.get(student, NOBODY))
            for at, situation in zip(history["at"], before, strict=True):
                if at in wanted:
                    yield at, *self._nearest_kind(situation)

    def _nearest_kind(self, situation: Situation) -> tuple[Situation, Forecaster]:
        """A small course may not have shown every kind of submission in training, or a second answer to a problem."""
        if not situation.others.any():
            situation = replace(situation, others=~situation.others, notes={})
        if situation.attempts and "edit" not in self.forecasters:
            situation = replace(situation, attempts=[])
        kind = kind_of(situation)
        return situation, self.forecasters[kind if kind in self.forecasters else kind.removesuffix(UNSEEN)]
