"""Learning to paraphrase from unlabelled sentences, after Roy and Grangier."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq.data import LanguagePairDataset, data_utils
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II
from torch import Tensor

from fairseq_paraphrase import compat
from fairseq_paraphrase.data.noise import DenoisingPairs, Noise
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.models.residual_vqvae import NAME, ResidualVqvae
from fairseq_paraphrase.tasks.paraphrase import ParaphraseConfig, ParaphraseTask, configure_run
from fairseq_paraphrase.tokenizers.word_starts import WordFinder


@dataclass
class VqAutoencodingConfig(ParaphraseConfig):
    seed: int = II("common.seed")


@register_task("vq_autoencoding", dataclass=VqAutoencodingConfig)
class VqAutoencodingTask(ParaphraseTask):
    """Trains on the source side alone. Other splits keep their targets, where they have any."""

    config_class = VqAutoencodingConfig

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
        return data_utils.load_indexed_dataset(str(folder / name), self.src_dict, cfg.dataset_impl)

    def load_pairs(self, split: str, epoch: int, combine: bool) -> LanguagePairDataset:
        cfg, dictionary, training = self.cfg, self.src_dict, split == self.cfg.train_subset
        folder = self.folders[(epoch - 1) % len(self.folders) if training else 0]
        source = self.load_side(folder, split, cfg.source_lang)
        if source is None:
            raise InputError(f"{folder}: holds no {split} set")
        if training:
            return DenoisingPairs(source, dictionary, self.noise, cfg.seed)
        target = self.load_side(folder, split, cfg.target_lang) or source
        return LanguagePairDataset(
            source, source.sizes, dictionary, target, target.sizes, dictionary, shuffle=False
        )

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with exit_on_input_error():
            model = FairseqTask.build_model(self, cfg, from_checkpoint)
            if not isinstance(model, ResidualVqvae):
                raise InputError(f"--task vq_autoencoding needs --arch {NAME}, _small or _tiny")
            if not from_checkpoint:
                if run := compat.run_config(self.cfg):
                    configure_run(run, "residual_vq_loss")
                self.start_from_vectors(model)
        self.noise = Noise(self.noise.words, model.config.word_drop, model.config.word_shuffle)
        self.fit_lengths_to(model)
        return model

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> Any:
        # A rank that has run out of data gets a dummy batch, which must not move the codebook.
        sample = {**sample, "assignments": [] if ignore_grad else self.assignments}
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        super().optimizer_step(optimizer, model, update_num)
        if (codebook := model.encoder.codebook) is not None:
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
