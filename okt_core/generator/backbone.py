"""The causal language model under the generator, fitted to the course's vocabulary."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig, PreTrainedModel
from transformers.pytorch_utils import Conv1D
from transformers.utils import logging

from okt_core.generator.vocabulary import Vocabulary

HEAD_WIDTH = 32
POSITIONS = 4096  # rotary, so they cost no weights
ATTENTION_DROPOUT = ("attention_dropout", "attn_pdrop")

logging.disable_progress_bar()


def small_gpt(vocabulary: Vocabulary, layers: int, heads: int) -> PreTrainedModel:
    config = AutoConfig.for_model(
        "llama",
        vocab_size=vocabulary.size,
        hidden_size=heads * HEAD_WIDTH,
        intermediate_size=2 * heads * HEAD_WIDTH,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        max_position_embeddings=POSITIONS,
        tie_word_embeddings=True,
        bos_token_id=vocabulary.end,
        eos_token_id=vocabulary.end,
    )
    return AutoModelForCausalLM.from_config(config)


def read_backbone(folder: Path) -> PreTrainedModel:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    return AutoModelForCausalLM.from_pretrained(
        folder, config=for_speed(config), dtype=torch.float32, use_safetensors=True, trust_remote_code=False
    )


def for_speed(config: PreTrainedConfig) -> PreTrainedConfig:
    for name in ATTENTION_DROPOUT:  # it would rule out the fused attention kernel on a CPU
        if hasattr(config, name):
            setattr(config, name, 0.0)
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # the same function, in one kernel
    return config


def adopt(backbone: PreTrainedModel, pieces: Sequence[Sequence[int]]) -> None:
    """Replace a backbone's tokens. New token i starts as the mean of the old tokens pieces[i]; the last is the end."""
    layers = backbone.get_input_embeddings(), backbone.get_output_embeddings()
    means = [{name: _means(values, pieces) for name, values in layer.state_dict().items()} for layer in layers]
    backbone.resize_token_embeddings(len(pieces), mean_resizing=False)
    layers = backbone.get_input_embeddings(), backbone.get_output_embeddings()
    for layer, values in zip(layers, means, strict=True):
        layer.load_state_dict(values)
    cast(nn.Embedding, layers[0]).padding_idx = None
    for config in backbone.config, backbone.generation_config:
        config.bos_token_id = config.eos_token_id = len(pieces) - 1
        config.pad_token_id = None


def _means(values: Tensor, pieces: Sequence[Sequence[int]]) -> Tensor:
    return torch.stack([values[list(old)].mean(dim=0) for old in pieces])


@contextmanager
def low_rank(backbone: PreTrainedModel, rank: int) -> Iterator[None]:
    """Inside the block only LoRA adapters, the embeddings and the head learn. They are merged in at its end."""
    if rank == 0:
        yield
        return
    from peft import LoraConfig, get_peft_model  # takes seconds to import

    transposed = any(isinstance(module, Conv1D) for module in backbone.modules())
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", fan_in_fan_out=transposed)
    adapted = get_peft_model(backbone, config)  # changes the backbone in place
    backbone.get_input_embeddings().requires_grad_(True)
    backbone.get_output_embeddings().requires_grad_(True)
    yield
    adapted.merge_and_unload().requires_grad_(True)
