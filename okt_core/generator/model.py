"""The generator: a prompt and a knowledge state in, a program out."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import Cache, PreTrainedModel

from okt_core.errors import OktError
from okt_core.files import read_json, write_json
from okt_core.generator.alignment import Alignment
from okt_core.generator.backbone import hidden_states, read_backbone
from okt_core.generator.drafts import Drafts, Editor
from okt_core.generator.examples import Examples, Limits, Text
from okt_core.generator.packing import PADDING, Packed, pack
from okt_core.generator.settings import AlignmentName
from okt_core.generator.vocabulary import Vocabulary
from okt_core.settings import Language
from okt_core.training.device import autocast, move
from okt_core.training.weights import read_weights, write_weights

TAG_TOKENS = 16
BF16_WIDTH = 256  # a narrower model spends longer converting than it saves


class Generator(nn.Module):
    def __init__(
        self,
        backbone: PreTrainedModel,
        vocabulary: Vocabulary,
        limits: Limits,
        stripped: Language | None,
        edits: bool = False,
    ) -> None:
        """`stripped` is the language whose comments were kept from this generator, if any were."""
        super().__init__()
        positions = getattr(backbone.config, "max_position_embeddings", None)
        self.room = limits._replace(prompt=limits.prompt or TAG_TOKENS)
        if positions is not None and sum(self.room) >= positions:
            raise OktError(
                f"generator.prompt_tokens, history_tokens and code_tokens add up to {sum(self.room)}, "
                f"but this backbone has room for {positions - 1}. Lower one of them."
            )
        self.backbone, self.vocabulary, self.limits, self.stripped = backbone, vocabulary, limits, stripped
        self.editor = Editor(backbone.config.hidden_size) if edits else None
        self.alignment: Alignment | None = None

    @property
    def device(self) -> torch.device:
        return self.backbone.device

    def autocast(self) -> torch.autocast:
        return autocast(self.device, worthwhile=self.backbone.config.hidden_size >= BF16_WIDTH)

    def align(self, name: AlignmentName, state_size: int) -> Alignment:
        """From now on, read knowledge states."""
        self.alignment = Alignment(name, state_size, self.backbone.config.hidden_size)
        return self.alignment.to(self.device)

    def encode(self, texts: Iterable[Text]) -> Examples:
        return Examples.encode(texts, self.vocabulary, self.room)

    def read(self, batch: Packed, states: Tensor | None, drafts: Drafts | None, cache: Cache | None = None) -> Tensor:
        """Hidden states, (rows, width, hidden), given a knowledge state for each of the batch's examples."""
        embeddings = self._embed(batch.tokens, drafts)
        if self.alignment is not None:
            aligned = self.alignment(embeddings[batch.in_prompt], states, batch.owners[batch.in_prompt])
            embeddings = embeddings.index_put((batch.in_prompt,), aligned.to(embeddings.dtype))
        return hidden_states(self.backbone, embeddings, batch.positions, batch.visible(), cache)

    def step(self, tokens: Tensor, drafts: Drafts | None, positions: Tensor, visible: Tensor, cache: Cache) -> Tensor:
        """Hidden states after a few more tokens in each row. visible: (rows, new tokens, tokens so far)."""
        return hidden_states(self.backbone, self._embed(tokens, drafts), positions, visible, cache)

    def _embed(self, tokens: Tensor, drafts: Drafts | None) -> Tensor:
        embed = self.backbone.get_input_embeddings()
        if self.editor and drafts:
            return embed(tokens) + self.editor.read(embed(drafts.tokens), drafts.levels)
        return embed(tokens)

    def logits(self, hidden: Tensor, drafts: Drafts | None) -> Tensor:
        with autocast(self.device, worthwhile=False):  # bf16 would tie the likeliest tokens
            logits = self.backbone.get_output_embeddings()(hidden.float())
            return self.editor.favour(logits, hidden.float(), drafts) if self.editor and drafts else logits

    def drafts_at(self, examples: Examples, sources: Tensor) -> Drafts | None:
        if self.editor is None:
            return None
        return Drafts(*torch.from_numpy(examples.drafts[:, sources.cpu().numpy()].astype(int)).to(self.device))

    def forward(self, examples: Examples, indices: np.ndarray, states: Tensor | None = None) -> Tensor:
        """The loss on the code of each chosen example, in nats summed over its tokens."""
        batch = move(pack(examples, indices), self.device)
        is_code = batch.targets != PADDING
        with self.autocast():
            hidden = self.read(batch, states, self.drafts_at(examples, batch.sources))[is_code]
        logits = self.logits(hidden, self.drafts_at(examples, batch.sources[is_code]))
        nats = nn.functional.cross_entropy(logits, batch.targets[is_code], reduction="none")
        return nats.new_zeros(len(indices)).index_add(0, batch.owners[is_code], nats)

    def save(self, folder: Path) -> None:
        self.backbone.save_pretrained(folder / "backbone")
        self.vocabulary.save(folder / "vocabulary.json")
        config: dict[str, object] = {"limits": self.limits._asdict(), "stripped": self.stripped}
        if self.alignment is not None:
            config["alignment"] = {"name": self.alignment.name, "state_size": self.alignment.state_size}
            write_weights(self.alignment, folder / "alignment.safetensors")
        if self.editor is not None:
            config["edits"] = True
            write_weights(self.editor, folder / "editor.safetensors")
        write_json(config, folder / "generator.json")

    @classmethod
    def load(cls, folder: Path) -> Self:
        config = read_json(folder / "generator.json")
        vocabulary = Vocabulary.load(folder / "vocabulary.json")
        backbone, limits = read_backbone(folder / "backbone"), Limits(**config["limits"])
        generator = cls(backbone, vocabulary, limits, config["stripped"], "edits" in config)
        if generator.editor is not None:
            read_weights(generator.editor, folder / "editor.safetensors")
        if "alignment" in config:
            read_weights(generator.align(**config["alignment"]), folder / "alignment.safetensors")
        return generator.eval()
