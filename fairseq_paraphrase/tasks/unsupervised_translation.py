"""Translation without parallel text, after Lample et al. (2018): denoising, back-translation."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import LanguagePairDataset
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.criterions.back_translation_loss import (
    BACK_TRANSLATION,
    DENOISING,
    Exercise,
)
from fairseq_paraphrase.data.noise import Noise
from fairseq_paraphrase.data.two_languages import (
    foreign_tokens,
    padded_on,
    side_by_side,
    word_by_word,
)
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.generators.native.greedy import evaluating, greedy_decode
from fairseq_paraphrase.generators.native.shortlist import Shortlist, bias_of
from fairseq_paraphrase.models.unsupervised_transformer import NAME
from fairseq_paraphrase.networks.weights import Dense
from fairseq_paraphrase.tasks import validation_bleu
from fairseq_paraphrase.tasks.config import ParaphraseConfig
from fairseq_paraphrase.tasks.paraphrase import ParaphraseTask
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD
from fairseq_paraphrase.tokenizers.word_starts import WordFinder

LEAST_DENOISING = 0.1


@dataclass
class UnsupervisedTranslationConfig(ParaphraseConfig):
    word_shuffle: int = settings.count(3, "places that the noise may move a word", least=0)
    word_drop: float = settings.fraction(0.1, "probability that the noise drops a word")
    word_blank: float = settings.fraction(0.1, "probability that it makes a word <unk>")
    back_translation_from: int = settings.count(0, "updates of denoising alone", least=0)
    word_by_word: bool = settings.flag(False, "in those, translate each token by its embedding")
    denoising_decay: int = settings.count(100_000, "later updates until its weight is down to 0.1")
    seed: int = II("common.seed")


def denoising_weight(updates: int, decay: int) -> float:
    """After so many updates with back-translation."""
    return 1 - (1 - LEAST_DENOISING) * min(1, max(0, updates) / decay)


@register_task("unsupervised_translation", dataclass=UnsupervisedTranslationConfig)
class UnsupervisedTranslationTask(ParaphraseTask):
    """Training and validation read each side as text of its own. Generating translates."""

    criterion, families = BACK_TRANSLATION, (NAME,)
    scores = ("round_trip_bleu", "source_bleu")

    def __init__(self, cfg: UnsupervisedTranslationConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        if cfg.word_by_word and not cfg.back_translation_from:
            raise InputError(
                "--word-by-word needs --back-translation-from, the update that ends it"
            )
        self.languages = sorted([cfg.source_lang, cfg.target_lang])
        self.noise = Noise(
            WordFinder(src_dict.symbols), cfg.word_drop, cfg.word_shuffle, cfg.word_blank
        )
        self.foreign: Tensor | None = None  # by language, in a training run

    def read_sides(self, split: str, folder: Path) -> list[Any]:
        first, second = self.languages
        for pair in (f"{first}-{second}", f"{second}-{first}"):
            sides = [self.read_sentences(folder / f"{split}.{pair}.{it}") for it in self.languages]
            if all(side is not None for side in sides):
                return sides
        raise InputError(f"{folder}: holds no {split} set in both {first} and {second}")

    def load_pairs(self, split: str, epoch: int, combine: bool) -> LanguagePairDataset:
        if self.foreign is None:
            return super().load_pairs(split, epoch, combine)
        first, second = self.read_sides(split, self.shard(split, epoch))
        return side_by_side(first, second, self.src_dict)

    def new_model(self, cfg: Any, from_checkpoint: bool) -> Any:
        model = super().new_model(cfg, from_checkpoint)
        if not from_checkpoint:
            first, second = self.read_sides(self.cfg.train_subset, self.folders[0])
            self.foreign = foreign_tokens(first, second, len(self.src_dict))
        model.write_in(self.languages.index(self.cfg.target_lang))
        return model

    @torch.no_grad()
    def translate(self, model: Any, batch: Tensor, into: int, own_tokens: bool) -> Tensor:
        """Greedily, padded left. ``own_tokens`` stops a young model from simply copying.

        fairseq's BacktranslationDataset would translate in the loader's thread, with weights that
        are being updated, and no run could be repeated.
        """
        model.write_in(into)
        with evaluating(model):
            network, source = model.as_network(), padded_on("left", batch)
        output = network.output
        if own_tokens and self.foreign is not None:
            barred = self.foreign[into].to(source.device)
            output = Dense(output.weight, bias_of(output).masked_fill(barred, -math.inf))
        shortlist = Shortlist(output, source, len(self.src_dict), None)
        steps = min(int(1.3 * source.size(1)) + 3, network.most_positions - 1)
        found = greedy_decode(network, source, shortlist, steps)
        ends = found.new_full((len(found), 1), EOS).where(found.ne(EOS).all(1, keepdim=True), PAD)
        return padded_on("left", torch.cat([found, ends], dim=1))

    def exercises(self, sample: Any, model: Any, updates: int, weight: float) -> list[Exercise]:
        exercises, rng = [], np.random.default_rng([self.cfg.seed, updates, int(sample["id"][0])])
        is_early = model.training and updates < self.cfg.back_translation_from
        for language, batch in enumerate(sides_of(sample)):
            noisy = self.noise.apply_to_batch(batch, rng)
            if is_early and self.cfg.word_by_word and self.foreign is not None:
                table = model.encoder.embed_tokens.weight.detach()
                noisy = word_by_word(noisy, table, self.foreign[1 - language], rng)
            exercises.append(Exercise(DENOISING, weight, noisy, batch, language))
            if not is_early:
                translated = self.translate(model, batch, 1 - language, own_tokens=True)
                exercises.append(Exercise(BACK_TRANSLATION, 1.0, translated, batch, language))
        return exercises

    def for_criterion(self, sample: Any, model: Any, updates: int, is_dummy: bool) -> Any:
        cfg = self.cfg
        weight = denoising_weight(updates - cfg.back_translation_from, cfg.denoising_decay)
        return {**sample, "exercises": self.exercises(sample, model.train(), updates, weight)}

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        """A model that copies has a perfect round trip, and ``source_bleu`` shows it up."""
        sample = {**sample, "exercises": self.exercises(sample, model.eval(), 0, 1.0)}
        loss, size, log = FairseqTask.valid_step(self, sample, model, criterion)
        inputs, pivots, outputs = [], [], []
        for language, batch in enumerate(sides_of(sample)):
            there = self.translate(model, batch, 1 - language, own_tokens=False)
            inputs += self.to_text(batch)
            pivots += self.to_text(there)
            outputs += self.to_text(self.translate(model, there, language, own_tokens=False))
        log |= validation_bleu.sums("round_trip_bleu", outputs, inputs)
        return loss, size, log | validation_bleu.sums("source_bleu", pivots, inputs)


def sides_of(sample: dict[str, Any]) -> tuple[Tensor, Tensor]:
    """The sentences of language 0 and of language 1, padded right."""
    return padded_on("right", sample["net_input"]["src_tokens"]), sample["target"]
