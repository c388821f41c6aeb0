from dataclasses import dataclass

from okt_core.settings import Count, Rate, Settings, Size, Weight


@dataclass(frozen=True)
class TrainingSettings(Settings):
    epochs: Count = 10  # 0 leaves the weights as they start
    max_steps: Size | None = None
    batch_size: Size = 32
    batches_per_step: Size = 1  # gradient accumulation; under torchrun, at least one for each process
    learning_rate: Rate = 0.002
    weight_decay: Weight = 0.01
    patience: Size = 3  # epochs without a better validation loss
