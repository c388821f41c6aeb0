"""The paper's method: the generator's greedy program, and the tracer's chance of success."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from okt_core.logs.schema import PASSED
from okt_core.predictor.request import Forecast, Request


class Greedy:
    """The paper does not say how a failure goes on, or which tests it fails, so those are the class's rates."""

    uses_generator = True

    def __init__(self, answers: pl.DataFrame) -> None:
        failures = answers.filter(~pl.col("correct"))
        self.stuck = (len(failures.filter("stuck")) + 1) / (failures["stuck"].count() + 2)
        verdicts = failures.select("problem_id", "tests").explode("tests").drop_nulls().unnest("tests")
        rates = verdicts.group_by("problem_id", "test_id", maintain_order=True).agg(
            (pl.col("verdict") != PASSED).mean()
        )
        self.failing: dict[str, dict[str, float]] = defaultdict(dict)
        for problem, test, rate in rates.iter_rows():
            self.failing[problem][test] = rate

    def forecast(self, request: Request, top: int) -> Iterator[Forecast]:
        programs, logits = request.write(request.at, samples=0), request.trace.logits[request.at]
        for (code,), logit, problem in zip(programs, logits, request.rows["problem_id"][request.at], strict=True):
            yield Forecast({code: 1.0}, logit, self.stuck, self.failing[problem])
