from dataclasses import dataclass, field
from typing import Literal

from okt_core.errors import OktError
from okt_core.settings import Settings, Share, Size
from okt_core.training.settings import TrainingSettings

Input = Literal["correctness", "code", "outcomes"]


@dataclass(frozen=True)
class TracerSettings(Settings):
    name: str = "dkt"  # dkt, dkvmn, akt, or my_package.module:Class
    inputs: tuple[Input, ...] = ("correctness", "code", "outcomes")  # what the tracer is told of each response
    size: Size = 64  # of the knowledge state
    dropout: Share = 0.2
    heads: Size = 2  # AKT's attention heads
    slots: Size = 16  # DKVMN's memory slots
    pretrain: bool = True  # false leaves the tracer untrained until joint training
    training: TrainingSettings = field(
        default_factory=lambda: TrainingSettings(epochs=15, batch_size=8, learning_rate=0.003, patience=4)
    )

    def __post_init__(self) -> None:
        if not self.inputs:
            raise OktError("tracer.inputs is empty. Name at least one of correctness, code and outcomes.")


def locate_tracer(name: str) -> tuple[str, str]:
    """The module and class that `my_package.module:Class` names. A bare `dkt` is `okt_core.tracers.dkt:DKT`."""
    module, colon, attribute = name.partition(":")
    return (module, attribute) if colon else (f"{__package__}.{name}", name.upper())
