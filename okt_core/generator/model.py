"""The generator: a prompt and a knowledge state in, a program out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from transformers import Cache, PreTrainedModel

from okt_core.errors import OktError
from okt_core.files import read_json, write_json
from okt_core.generator.alignment import Alignment
from okt_core.generator.backbone import read_backbone
from okt_core.generator.examples import Examples, Limits, Text
from okt_core.generator.packing import PADDING, Packed, pack
from okt_core.generator.settings import AlignmentName
from okt_core.generator.vocabulary import Vocabulary
from okt_core.settings import Language
from okt_core.training.device import move


class Generator(nn.Module):
    def __init__(
        self, backbone: PreTrainedModel, vocabulary: Vocabulary, limits: Limits, stripped: Language | None
    ) -> None:
        """`stripped` is the language whose comments were kept from this generator, if any were."""
        super().__init__()
        positions = getattr(backbone.config, "max_position_embeddings", None)
        if positions is not None and sum(limits) >= positions:
            raise OktError(
                f"generator.prompt_tokens, history_tokens and code_tokens add up to {sum(limits)}, "
                f"but this backbone has room for {positions - 1}. Lower one of them."
            )
        self.backbone, self.vocabulary, self.limits, self.stripped = backbone, vocabulary, limits, stripped
        self.alignment: Alignment | None = None

    @property
    def device(self) -> torch.device:
        return self.backbone.device

    def align(self, name: AlignmentName, state_size: int) -> Alignment:
        """From now on, read knowledge states."""
        self.alignment = Alignment(name, state_size, self.backbone.config.hidden_size)
        return self.alignment.to(self.device)

    def encode(self, texts: Iterable[Text]) -> Examples:
        return Examples.encode(texts, self.vocabulary, self.limits)

    def read(self, batch: Packed, states: Tensor | None, cache: Cache | None = None) -> Tensor:
        """Hidden states, (rows, width, hidden), given a knowledge state for each of the batch's examples."""
        embeddings = self.backbone.get_input_embeddings()(batch.tokens)
        if self.alignment is not None:
            aligned = self.alignment(embeddings[batch.in_prompt], states, batch.owners[batch.in_prompt])
            embeddings = embeddings.index_put((batch.in_prompt,), aligned.to(embeddings.dtype))
        return self._hidden(embeddings, batch.positions, batch.visible(), cache)

    def step(self, tokens: Tensor, positions: Tensor, visible: Tensor, cache: Cache) -> Tensor:
        """Hidden states, (rows, hidden), after one more token in each row. visible: (rows, tokens so far)."""
        embeddings = self.backbone.get_input_embeddings()(tokens[:, None])
        return self._hidden(embeddings, positions[:, None], visible[:, None], cache)[:, 0]

    def _hidden(self, embeddings: Tensor, positions: Tensor, visible: Tensor, cache: Cache | None) -> Tensor:
        mask = torch.where(visible[:, None], 0.0, -torch.inf)  # additive, the form that every attention kernel takes
        return self.backbone.base_model(
            inputs_embeds=embeddings,
            position_ids=positions,
            attention_mask=mask,
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state

    def logits(self, hidden: Tensor) -> Tensor:
        return self.backbone.get_output_embeddings()(hidden).float()

    def forward(self, examples: Examples, indices: np.ndarray, states: Tensor | None = None) -> Tensor:
        """The loss on the code of each chosen example, in nats summed over its tokens."""
        batch = move(pack(examples, indices), self.device)
        is_code = batch.targets != PADDING
        logits = self.logits(self.read(batch, states)[is_code])
        nats = nn.functional.cross_entropy(logits, batch.targets[is_code], reduction="none")
        return nats.new_zeros(len(indices)).index_add(0, batch.owners[is_code], nats)

    def save(self, folder: Path) -> None:
        self.backbone.save_pretrained(folder / "backbone")
        self.vocabulary.save(folder / "vocabulary.json")
        config: dict[str, object] = {"limits": self.limits._asdict(), "stripped": self.stripped}
        if self.alignment is not None:
            config["alignment"] = {"name": self.alignment.name, "state_size": self.alignment.state_size}
            save_model(self.alignment, str(folder / "alignment.safetensors"))
        write_json(config, folder / "generator.json")

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = read_json(folder / "generator.json")
        vocabulary = Vocabulary.load(folder / "vocabulary.json")
        generator = cls(read_backbone(folder / "backbone"), vocabulary, Limits(**config["limits"]), config["stripped"])
        if "alignment" in config:
            load_model(generator.align(**config["alignment"]), folder / "alignment.safetensors")
        return generator.eval()
