"""AdamW and Muon, their schedule, and their state as plain tensors."""

from collections.abc import Mapping, Sequence
from itertools import filterfalse

import torch
from torch import nn

from okt_core.training import processes
from okt_core.training.checkpoints import Tensors
from okt_core.training.muon import Muon
from okt_core.training.settings import TrainingSettings

WARM_UP = 0.05  # the share of training over which the learning rate rises
FINAL_RATE = 0.1  # the share of the learning rate to which it then falls
MUON_FINAL_RATE = 0.01  # its steps do not shrink as the gradient does
MAX_NORM = 1.0


def schedule(done: float, final: float = FINAL_RATE) -> float:
    """The share of the full learning rate for the step that completes the share `done` of training."""
    return min(done / WARM_UP, 1 - (1 - final) * (done - WARM_UP) / (1 - WARM_UP))


class Optimizer:
    def __init__(
        self,
        model: nn.Module,
        settings: TrainingSettings,
        rates: Mapping[nn.Module, float],
        by_muon: Sequence[nn.Parameter],
    ) -> None:
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        own_rates = {parameter: rate for part, rate in rates.items() for parameter in part.parameters()}
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for parameter in filterfalse(set(by_muon).__contains__, self.parameters):
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0  # not for biases and gains
            groups.setdefault((own_rates.get(parameter, settings.learning_rate), decay), []).append(parameter)
        by_adam = [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
        self.parts: list[torch.optim.Optimizer] = [torch.optim.AdamW(by_adam, fused=True)]
        self.final_rate = MUON_FINAL_RATE if by_muon else FINAL_RATE
        if by_muon:
            self.parts.append(Muon(by_muon, settings.learning_rate, settings.weight_decay))

    def step(self, items: float, done: float) -> float:
        """Descend the summed gradients, divided by `items`. Returns their norm before clipping."""
        processes.sum_gradients(self.parameters)
        gradients = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        norm = float(nn.utils.get_total_norm(gradients)) / items
        if gradients:
            torch._foreach_div_(gradients, items * max(1.0, norm / MAX_NORM))
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = group.setdefault("peak", group["lr"]) * schedule(done, self.final_rate)
            part.step()
            part.zero_grad()
        return norm

    def state(self) -> Tensors:
        return {
            f"{number}/{index}/{name}": tensor
            for number, part in enumerate(self.parts)
            for index, state in part.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def restore(self, tensors: Tensors) -> None:
        states: list[dict[int, Tensors]] = [{} for _ in self.parts]
        for key, tensor in tensors.items():
            number, index, name = key.split("/")
            states[int(number)].setdefault(int(index), {})[name] = tensor
        for part, state in zip(self.parts, states, strict=True):
            part.load_state_dict(part.state_dict() | {"state": state})
