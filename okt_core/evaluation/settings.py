from dataclasses import dataclass

from okt_core.settings import Count, Settings, Size


@dataclass(frozen=True)
class EvaluationSettings(Settings):
    resamples: Size = 1000  # of students, for each 95% interval
    pool_size: Size = 300  # training answers to a problem from which consensus and neighbours choose
    seed: Count = 0  # of the resampling and the features baseline
