from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Literal

from okt_core.errors import OktError
from okt_core.settings import Count, Settings, Share, Size, Weight
from okt_core.training.settings import TrainingSettings

ENTRY_POINTS = "okt.tracers"
Input = Literal["correctness", "code", "outcomes", "record"]


@dataclass(frozen=True)
class TracerSettings(Settings):
    name: str = "dkt"  # dkt, dkvmn, akt, an entry point of okt.tracers, or my_package.module:Class
    inputs: tuple[Input, ...] = ("correctness", "code", "outcomes", "record")  # what the tracer is told
    size: Size = 64  # of the knowledge state
    code_size: Count = 32  # components of the code vector that it reads and predicts; 0 reads all, and predicts none
    answer_weight: Weight = 5.0  # of the squared error of the next answer's vector, beside the correctness loss
    dropout: Share = 0.3
    heads: Size = 2  # AKT's attention heads
    slots: Size = 16  # DKVMN's memory slots
    pretrain: bool = True  # false leaves the tracer untrained until joint training
    training: TrainingSettings = field(
        default_factory=lambda: TrainingSettings(
            epochs=15, max_steps=5000, batch_size=8, learning_rate=0.008, weight_decay=0.3, patience=8
        )
    )

    def __post_init__(self) -> None:
        if not self.inputs:
            raise OktError("tracer.inputs is empty. Name at least one of correctness, code, outcomes and record.")


def locate_tracer(name: str) -> tuple[str, str]:
    """The module and class that `my_package.module:Class` names. A bare `dkt` is `okt_core.tracers.dkt:DKT`."""
    ours = name in ("dkt", "dkvmn", "akt")
    registered = {} if ours or ":" in name else {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)}
    module, colon, attribute = registered.get(name, name).partition(":")
    return (module, attribute) if colon else (f"{__package__}.{name}", name.upper())
