"""Learning to paraphrase from unlabelled sentences, after Roy and Grangier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq.data import LanguagePairDataset, data_utils
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks import register_task
from omegaconf import II
from torch import Tensor

from fairseq_paraphrase import compat
from fairseq_paraphrase.data.noise import DenoisingPairs, Noise
from fairseq_paraphrase.data.views import paired
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.models import pretrained_vqvae, residual_vqvae
from fairseq_paraphrase.settings import flag
from fairseq_paraphrase.tasks.config import ParaphraseConfig
from fairseq_paraphrase.tasks.networks import train_in_int8
from fairseq_paraphrase.tasks.paraphrase import ParaphraseTask
from fairseq_paraphrase.tokenizers.word_starts import WordFinder

ProductChoice = ChoiceEnum(["float32", "int8"])


@dataclass
class VqAutoencodingConfig(ParaphraseConfig):
    seed: int = II("common.seed")
    cpu_products: ProductChoice = flag(  # type: ignore[valid-type]
        "float32", "type of training's products on a CPU; int8 is for adapters only"
    )


@register_task("vq_autoencoding", dataclass=VqAutoencodingConfig)
class VqAutoencodingTask(ParaphraseTask):
    """Trains on the source side alone. Other splits keep their targets, where they have any."""

    criterion, families = "residual_vq_loss", (residual_vqvae.NAME, pretrained_vqvae.NAME)

    def __init__(self, cfg: VqAutoencodingConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.assignments: list[tuple[Tensor, Tensor]] = []  # since the last optimizer step
        self.noise = Noise(WordFinder(src_dict.symbols), 0.0, 0)  # until the model says otherwise

    @classmethod
    def load_dictionaries(cls, cfg: VqAutoencodingConfig, folder: Path) -> tuple[Any, Any]:
        """``fairseq-preprocess --only-source`` writes dict.txt, or dict.LANG.txt when given one."""
        if cfg.source_lang is None or cfg.target_lang is None:
            cfg.source_lang, cfg.target_lang = data_utils.infer_language_pair(str(folder))
        name = f"dict.{cfg.source_lang}.txt" if cfg.source_lang else "dict.txt"
        dictionary = cls.load_dictionary(str(folder / name))
        return dictionary, dictionary

    def load_side(self, folder: Path, split: str, language: str | None) -> Any:
        cfg = self.cfg
        name = f"{split}.{cfg.source_lang}-{cfg.target_lang}.{language}" if language else split
        return self.read_sentences(folder / name)

    def load_pairs(self, split: str, epoch: int, combine: bool) -> LanguagePairDataset:
        folder = self.shard(split, epoch)
        source = self.load_side(folder, split, self.cfg.source_lang)
        if source is None:
            raise InputError(f"{folder}: holds no {split} set")
        if split == self.cfg.train_subset:
            return DenoisingPairs(source, self.src_dict, self.noise, self.cfg.seed)
        target = self.load_side(folder, split, self.cfg.target_lang) or source
        return paired(source, target, self.src_dict, shuffle=False)

    def new_model(self, cfg: Any, from_checkpoint: bool) -> Any:
        model = super().new_model(cfg, from_checkpoint)
        if not from_checkpoint and str(self.cfg.cpu_products) == "int8":
            train_in_int8(model, compat.run_config(self.cfg))
        self.noise = Noise(self.noise.words, model.config.word_drop, model.config.word_shuffle)
        return model

    def for_criterion(self, sample: Any, model: Any, updates: int, is_dummy: bool) -> Any:
        # A rank that has run out of data gets a dummy batch, which must not move the codebook.
        return {**sample, "assignments": [] if is_dummy else self.assignments}

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        super().optimizer_step(optimizer, model, update_num)
        if (codebook := model.codebook) is not None:
            batches = gather_from_ranks(self.assignments, codebook.codes.device)
            self.assignments = []
            codebook.update(*map(torch.cat, zip(*batches, strict=True)))


def gather_from_ranks(
    batches: list[tuple[Tensor, Tensor]], device: torch.device
) -> list[tuple[Tensor, Tensor]]:
    """All ranks' batches in rank order; far less to send than sums over a large codebook."""
    if not torch.distributed.is_initialized():
        return batches
    ranks: list[Any] = [None] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(ranks, [(v.cpu(), i.cpu()) for v, i in batches])
    return [(v.to(device), i.to(device)) for rank in ranks for v, i in rank]
