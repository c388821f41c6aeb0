"""The default method: foresee the features of the next program, then build the program that matches them best."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import softmax

from okt_core.predictor.candidates import propose
from okt_core.predictor.classroom import Classroom
from okt_core.predictor.forecaster import UNSEEN, Forecaster, kind_of
from okt_core.predictor.programs import Program, read_program
from okt_core.predictor.request import Forecast, Request
from okt_core.predictor.student import NOBODY, Situation, situations


@dataclass(frozen=True)
class Consensus:
    classroom: Classroom
    forecasters: dict[str, Forecaster]
    samples: int

    @property
    def uses_networks(self) -> bool:
        return any(each.tuning.generator_share or each.tuning.tracer_share for each in self.forecasters.values())

    def forecast(self, request: Request, top: int) -> Iterator[Forecast]:
        samples = {}
        if any(each.tuning.generator_share for each in self.forecasters.values()):
            helped = [at for at, _, forecaster in self.walk(request) if forecaster.tuning.generator_share]
            samples = self.sample(request, helped)
        for at, situation, forecaster in self.walk(request):
            tuning, weights = forecaster.tuning, forecaster.weigh(situation)
            outlook = forecaster.outlook(situation, weights).blend(samples.get(at, []), tuning.generator_share)
            programs = propose(situation, outlook, samples.get(at, []), top)
            chances = softmax([merit / tuning.temperature for merit in programs.values()])
            logit, stuck, failing = forecaster.prospects(situation, weights)
            if tuning.tracer_share:
                logit += tuning.tracer_share * (request.trace.logits[at] - logit)
            codes = [program.lexed.text() for program in programs]
            yield Forecast(dict(zip(codes, chances.tolist(), strict=True)), logit, stuck, failing)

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
