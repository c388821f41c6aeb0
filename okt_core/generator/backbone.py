"""The causal language model under the generator, fitted to the course's vocabulary."""

__lazy_modules__ = ["peft"]  # it takes seconds to import

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForCausalLM, Cache, PreTrainedConfig, PreTrainedModel
from transformers.pytorch_utils import Conv1D
from transformers.utils import logging

from okt_core.errors import OktError
from okt_core.generator.settings import GeneratorSettings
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


def hidden_states(
    backbone: PreTrainedModel, embeddings: Tensor, positions: Tensor, visible: Tensor, cache: Cache | None = None
) -> Tensor:
    """embeddings: (rows, tokens, width); visible: (rows, tokens, tokens so far)."""
    mask = torch.where(visible[:, None], 0.0, -torch.inf)  # additive, the form that every attention kernel takes
    return backbone.base_model(
        inputs_embeds=embeddings, position_ids=positions, attention_mask=mask, cache=cache, use_cache=cache is not None
    ).last_hidden_state


@torch.no_grad()
def require_faithful(backbone: PreTrainedModel, name: str, longest: int) -> None:
    """Refuse a model whose own forward pass gives other logits than ours, which packs texts side by side."""
    window = getattr(backbone.config, "sliding_window", None)
    if window and window < longest:
        raise OktError(f"generator.backbone: {name} attends to {window} tokens, and the limits allow {longest}.")
    texts = torch.randint(backbone.config.vocab_size, (2, 8), generator=torch.Generator().manual_seed(0))
    owners, positions = torch.arange(16)[None] // 8, torch.arange(16)[None] % 8
    expected = backbone.eval()(texts, use_cache=False).logits.flatten(0, 1)
    try:
        embeddings = backbone.get_input_embeddings()(texts.view(1, -1))
        hidden = hidden_states(backbone, embeddings, positions, (owners[:, :, None] == owners[:, None]).tril())
        faithful = torch.allclose(backbone.get_output_embeddings()(hidden[0]), expected, rtol=1e-3, atol=1e-3)
    except (RuntimeError, TypeError, ValueError, IndexError):
        faithful = False
    if not faithful:
        raise OktError(
            f"generator.backbone: OKT cannot run {name} as its makers do: it has recurrent layers, or scales its "
            "logits or positions in a way of its own. Models of the GPT-2, Llama and Qwen2 families work."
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


def muon_matrices(backbone: PreTrainedModel, settings: GeneratorSettings) -> list[nn.Parameter]:
    """The layers of a new GPT. Weights that were trained elsewhere keep to AdamW."""
    if settings.optimizer != "muon" or settings.backbone or settings.start_from:
        return []
    return [each for each in backbone.base_model.get_submodule("layers").parameters() if each.ndim == 2]


@contextmanager
def fine_tuning(backbone: PreTrainedModel, settings: GeneratorSettings) -> Iterator[None]:
    """Around training, for the two settings that save a large backbone's memory."""
    if settings.gradient_checkpointing:
        backbone.gradient_checkpointing_enable()
    with low_rank(backbone, settings.lora_rank):
        yield


@contextmanager
def low_rank(backbone: PreTrainedModel, rank: int) -> Iterator[None]:
    """Inside the block only LoRA adapters, the embeddings and the head learn. They are merged in at its end."""
    if rank == 0:
        yield
        return
    transposed = any(isinstance(module, Conv1D) for module in backbone.modules())
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", fan_in_fan_out=transposed)
    adapted = get_peft_model(backbone, config)  # changes the backbone in place
    backbone.get_input_embeddings().requires_grad_(True)
    backbone.get_output_embeddings().requires_grad_(True)
    yield
    adapted.merge_and_unload().requires_grad_(True)
