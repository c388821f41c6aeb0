from dataclasses import dataclass
from typing import Literal

from okt_core.settings import Count, Settings, Size


@dataclass(frozen=True)
class PredictorSettings(Settings):
    method: Literal["consensus", "greedy"] = "consensus"  # greedy is the paper's: the generator and its tracer alone
    top: Size = 5  # distinct programs for each prediction
    samples: Count = 4  # drawn from the generator, wherever validation students show that they help
    pool_size: Size = 200  # training students whose answers to one problem are kept
