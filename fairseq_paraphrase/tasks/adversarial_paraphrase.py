"""Algorithm 1 of Vizcarra and Ochoa-Luna inside fairseq's own trainer."""

import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq import models
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask, register_task
from omegaconf import OmegaConf
from torch import Tensor

from fairseq_paraphrase import compat
from fairseq_paraphrase.data.more_pairs import with_more_pairs
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.generators.native.greedy import evaluating
from fairseq_paraphrase.generators.native.rollouts import expected_verdicts
from fairseq_paraphrase.generators.native.shortlist import COMMON_TOKENS, Shortlist
from fairseq_paraphrase.models import bart
from fairseq_paraphrase.models.adversarial_pair import AdversarialPair
from fairseq_paraphrase.models.convs2s import SENTENCE_DISCRIMINATOR
from fairseq_paraphrase.models.pretrained_generator import PretrainedConfig
from fairseq_paraphrase.models.pretrained_vqvae import NAME as PRETRAINED_VQVAE
from fairseq_paraphrase.networks import precision
from fairseq_paraphrase.networks.pretrained.adapters import use_int8_products
from fairseq_paraphrase.networks.stock import network_of
from fairseq_paraphrase.schedule import Objective, Phase, Schedule
from fairseq_paraphrase.settings import read_config
from fairseq_paraphrase.tasks import networks
from fairseq_paraphrase.tasks.config import AdversarialConfig, follow_schedule
from fairseq_paraphrase.tasks.paraphrase import ParaphraseTask

logger = logging.getLogger(__name__)

CHANCE_ACCURACY = 0.52  # up to here the discriminator counts as guessing


@register_task("adversarial_paraphrase", dataclass=AdversarialConfig)
class AdversarialParaphraseTask(ParaphraseTask):
    """``--arch`` names the generator: any of fairseq's incremental encoder-decoders."""

    criterion = "penalized_nll"

    def __init__(self, cfg: AdversarialConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        epochs = cfg.generator_pretrain_epochs, cfg.discriminator_pretrain_epochs
        self.schedule = Schedule(*epochs, cfg.adversarial_rounds)
        if self.schedule.epochs == 0:
            raise InputError("nothing to train: both pre-training phases and the rounds are 0")
        self.objective = Objective(str(cfg.adversarial_objective))
        self.phase = self.schedule.phase(self.schedule.epochs)  # until an epoch begins
        self.begun = False

    def new_model(self, cfg: Any, from_checkpoint: bool) -> AdversarialPair:
        objective = self.objective
        if cfg._name == PRETRAINED_VQVAE:
            raise InputError(f"--arch {PRETRAINED_VQVAE} needs --task vq_autoencoding")
        if from_checkpoint:  # then the flags are fairseq-generate's, and not those of the training
            shape = self.state_dict().get("discriminator", {})
            by_sentence = str(shape.get("_name")).startswith(SENTENCE_DISCRIMINATOR)
            objective = Objective.MONTE_CARLO if by_sentence else Objective.PENALTY
        else:
            shape = {"_name": self.cfg.discriminator_arch}
            if run := compat.run_config(self.cfg):
                follow_schedule(run, self.schedule)
                precision.keep_few_kernels()
            if self.cfg.pretrained_bart:
                bart.take_shape(cfg, self.cfg.pretrained_bart)
            if (start := self.cfg.generator_checkpoint) and Path(start).is_dir():
                networks.take_settings(cfg, Path(start))
        shape["_name"] = networks.discriminator_arch(shape.get("_name"), cfg._name, objective)
        generator = FairseqTask.build_model(self, cfg, from_checkpoint)
        if shape["_name"] == networks.PRETRAINED_DISCRIMINATOR:
            shape = asdict(read_config(PretrainedConfig, cfg)) | {"_name": shape["_name"]}
        discriminator = models.build_model(OmegaConf.create(shape), self)
        # Checkpoints carry the task's state, so generating needs no discriminator flags.
        self.load_state_dict({"discriminator": asdict(discriminator.config)})

        if not from_checkpoint:
            if self.cfg.pretrained_bart:
                self.start_from_vectors(discriminator)
                bart.take_weights(generator, self.cfg.pretrained_bart)
            else:
                self.start_from_vectors(generator, discriminator)
            if str(self.cfg.cpu_products) == "int8":
                networks.train_in_int8(generator, compat.run_config(self.cfg))
                use_int8_products(discriminator)
            if self.cfg.generator_checkpoint:
                networks.load_generator(generator, Path(self.cfg.generator_checkpoint))
        return AdversarialPair(generator, discriminator, self.cfg.sampled_softmax)

    def load_pairs(self, split: str, epoch: int, combine: bool) -> Any:
        pairs = super().load_pairs(split, epoch, combine)
        if split != self.cfg.train_subset:
            return pairs
        if all(pairs.src[index].equal(pairs.tgt[index]) for index in range(len(pairs))):
            raise InputError(
                f"{self.cfg.data}: every target equals its source; "
                "plain text is for --task vq_autoencoding"
            )
        if self.cfg.both_directions or self.cfg.cluster_pairs:
            pairs = with_more_pairs(pairs, self.cfg.both_directions, self.cfg.cluster_pairs)
            logger.info("with the pairs that follow from them, there are %d", len(pairs))
        return pairs

    def begin_epoch(self, epoch: int, model: AdversarialPair) -> None:
        super().begin_epoch(epoch, model)
        if self.begun and self.schedule.phase(epoch) is not self.phase:
            compat.forget_training_meters()
        self.phase, self.begun = self.schedule.phase(epoch), True
        logger.info("epoch %d of %d: %s", epoch, self.schedule.epochs, self.phase.value)

    def for_criterion(self, sample: Any, model: Any, updates: int, is_dummy: bool) -> Any:
        return self.with_fakes(sample, model, self.phase)

    def products(self, model: Any) -> torch.autocast:
        """A context for ``--cpu-products``. The weights and the optimizer stay in float32.

        Sampling and learning need one each: a context keeps the weights that it has converted,
        with or without their gradients.
        """
        table, choice = model.generator.encoder.embed_tokens.weight, str(self.cfg.cpu_products)
        pays = precision.has_fast_bfloat16() and table.size(1) >= precision.LEAST_WIDTH
        wanted = model.training and (choice == "bfloat16" or (choice == "auto" and pays))
        return torch.autocast("cpu", enabled=wanted and table.is_cpu and table.itemsize == 4)

    def with_fakes(self, sample: dict[str, Any], model: Any, phase: Phase) -> dict[str, Any]:
        """The batch as the criterion needs it in this phase."""
        sample = {**sample, "phase": phase}
        if phase is not Phase.GENERATOR_PRETRAINING:
            with self.products(model):
                self.add_fakes(sample, model, phase)
        return sample

    def add_fakes(self, sample: dict[str, Any], model: Any, phase: Phase) -> None:
        source, targets = sample["net_input"]["src_tokens"], sample["target"].size(1)
        # A generator that is trained on part of the vocabulary is also sampled from a part.
        approximate = getattr(getattr(model.generator, "config", None), "sampled_softmax", 0)
        common = COMMON_TOKENS if approximate else None
        # The limit is for the few samples that loop, which would hold up their whole batch.
        steps = limit = min(max(source.size(1), targets) + 2, model.max_decoder_positions())
        at_random = self.objective is Objective.REINFORCE
        if phase is Phase.ADVERSARIAL_GENERATOR and not at_random:
            steps = targets  # tokens past the target's end would weigh on nothing
        # While the generator is idle, this equals sampling the whole set before the epoch.
        fakes = sample["fakes"] = self.sample_from(
            model.generator, sample, steps, common, at_random
        )
        if phase is Phase.ADVERSARIAL_GENERATOR:
            with evaluating(model):
                sample["fakeness"] = self.fakeness(model, source, fakes, common, limit)

    def fakeness(
        self, model: Any, source: Tensor, fakes: Tensor, common: int | None, limit: int
    ) -> Tensor:
        """The discriminator's probability that each token (B x T) belongs to a fake."""
        if not self.objective.rolls_out:
            return model.discriminator(source, [fakes])[0].sigmoid()

        def judge(sources: Tensor, sentences: Tensor, owners: Tensor) -> Tensor:
            return model.discriminator(sources, [sentences], owners)[0].sigmoid().squeeze(1)

        network = network_of(model.generator)
        shortlist = partial(Shortlist, network.output, tokens=len(self.tgt_dict), common=common)
        return expected_verdicts(network, shortlist, judge, source, fakes, self.cfg.rollouts, limit)

    def optimizer_step(self, optimizer: Any, model: Any, update_num: int) -> None:
        """Step the learning network alone, at its phase's rate.

        Adam keeps its moments and step count per parameter and passes over those without a
        gradient, so each network has a state of its own. Data-parallel and fp16 training fill
        in zeros, on which momentum would still move the idle network; those are removed here.
        """
        for parameter in optimizer.params:
            if parameter.param_group != self.phase.network:
                parameter.grad = None
        scheduled = optimizer.get_lr()
        optimizer.set_lr(self.phase_lr() or scheduled)
        optimizer.step()
        optimizer.set_lr(scheduled)

    def phase_lr(self) -> float | None:
        """None while the generator is pre-trained: then ``--lr`` and its scheduler decide."""
        if self.phase.network == "discriminator":
            return float(self.cfg.discriminator_lr)
        return self.cfg.adversarial_lr if self.phase is Phase.ADVERSARIAL_GENERATOR else None

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        if self.objective is Objective.REINFORCE and self.phase is not Phase.GENERATOR_PRETRAINING:
            # Its discriminator learns on random samples, and not on the greedy ones of BLEU.
            sample = self.with_fakes(sample, model, Phase.ADVERSARIAL_DISCRIMINATOR)
        return super().valid_step({**sample, "phase": self.phase}, model, criterion)

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if self.begun:
            metrics.log_derived("phase", lambda _: self.phase.value, priority=0)
        if criterion.training and (rate := self.phase_lr()):
            metrics.log_scalar("lr", rate, weight=0, priority=300)

    def post_validate(self, model: Any, stats: dict[str, Any], meters: Any) -> None:
        accuracy = stats.get("disc_accuracy")
        if accuracy is not None and accuracy <= CHANCE_ACCURACY:
            logger.warning(
                "the discriminator is at chance (accuracy %.3f), so the penalty is no signal; "
                "change --discriminator-lr or raise --discriminator-pretrain-epochs",
                accuracy,
            )
