from dataclasses import dataclass
from typing import Literal

from okt_core.settings import Count, Settings, Size


@dataclass(frozen=True)
class PredictorSettings(Settings):
    method: Literal["consensus", "greedy"] = "consensus"
    top: Size = 5
    samples: Count = 4
    pool_size: Size = 200
