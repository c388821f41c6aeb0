from dataclasses import dataclass
from typing import Literal

from okt_core.settings import Count, Settings, Size


@dataclass(frozen=True)
class PredictorSettings(Settings):
    # greedy is the paper's: the generator and its tracer alone. consensus is retrieval's name in release 0.2.0.
    method: Literal["retrieval", "greedy", "consensus"] = "retrieval"
    top: Size = 5  # distinct programs for each prediction
    samples: Count = 0  # from the generator, for each first attempt; those of the small GPT gain nothing
    pool_size: Size = 200  # students whose answers to one problem are kept
