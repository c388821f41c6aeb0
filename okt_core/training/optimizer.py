"""AdamW, its schedule, and its state as plain tensors."""

from collections.abc import Mapping

import torch
from torch import nn

from okt_core.training import processes
from okt_core.training.checkpoints import Tensors
from okt_core.training.settings import TrainingSettings

WARM_UP = 0.05  # the share of training over which the learning rate rises
FINAL_RATE = 0.1  # the share of the learning rate to which it then falls
MAX_NORM = 1.0


def schedule(done: float) -> float:
    """The share of the full learning rate for the step that completes the share `done` of training."""
    return min(done / WARM_UP, 1 - (1 - FINAL_RATE) * (done - WARM_UP) / (1 - WARM_UP))


class Optimizer:
    def __init__(self, model: nn.Module, settings: TrainingSettings, rates: Mapping[nn.Module, float]) -> None:
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        own_rates = {parameter: rate for part, rate in rates.items() for parameter in part.parameters()}
        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for parameter in self.parameters:
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0  # not for biases and gains
            groups.setdefault((own_rates.get(parameter, settings.learning_rate), decay), []).append(parameter)
        self.adam = torch.optim.AdamW(
            [{"params": group, "peak": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
            fused=True,
        )

    def step(self, items: float, done: float) -> float:
        """Descend the summed gradients, divided by `items`. Returns their norm before clipping."""
        processes.sum_gradients(self.parameters)
        gradients = [parameter.grad for parameter in self.parameters if parameter.grad is not None]
        norm = float(nn.utils.get_total_norm(gradients)) / items
        if gradients:
            torch._foreach_div_(gradients, items * max(1.0, norm / MAX_NORM))
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * schedule(done)
        self.adam.step()
        self.adam.zero_grad()
        return norm

    def state(self) -> Tensors:
        states = self.adam.state_dict()["state"]
        return {f"{index}/{name}": tensor for index, state in states.items() for name, tensor in state.items()}

    def restore(self, tensors: Tensors) -> None:
        states: dict[int, Tensors] = {}
        for key, tensor in tensors.items():
            index, name = key.split("/")
            states.setdefault(int(index), {})[name] = tensor
        self.adam.load_state_dict(self.adam.state_dict() | {"state": states})
