"""What all the tasks need: readable text, whole data, validation BLEU, pretrained embeddings."""

import logging
from pathlib import Path
from typing import Any

import torch
from fairseq import models, utils
from fairseq.data import LanguagePairDataset, data_utils
from fairseq.logging import metrics
from fairseq.tasks import FairseqTask
from fairseq.tasks.translation import TranslationTask
from torch import Tensor

from fairseq_paraphrase import compat, settings
from fairseq_paraphrase.data.views import TruncatedDataset, truncate
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.formats.text import BOM
from fairseq_paraphrase.generators.native.greedy import draw_columns, evaluating, greedy_decode
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.models.pretrained_generator import PretrainedModel
from fairseq_paraphrase.networks.stock import network_of
from fairseq_paraphrase.tasks import validation_bleu
from fairseq_paraphrase.tasks.config import ParaphraseConfig, configure_run
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer
from fairseq_paraphrase.tokenizers.vectors import load_vectors, reduce_width

logger = logging.getLogger(__name__)


class ParaphraseTask(TranslationTask):
    criterion: str  # the only one that it trains with
    families: tuple[str, ...]  # of the architectures that it takes, unless it builds its own model
    scores = ("bleu", "source_bleu")  # that validation logs

    def __init__(self, cfg: ParaphraseConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.folders = [Path(path) for path in utils.split_paths(cfg.data)]
        self.tokenizer_folder = self.folders[0] / FOLDER
        self.subwords = (
            Tokenizer.load(self.tokenizer_folder) if self.tokenizer_folder.is_dir() else None
        )
        self.length_limits = self.max_positions()

    @classmethod
    @exit_on_input_error()
    def setup_task(cls, cfg: ParaphraseConfig, **kwargs: Any) -> Any:
        folder = Path(utils.split_paths(cfg.data)[0])
        if not any(folder.glob("dict*.txt")):
            hint = f"; did you mean {folder / 'bin'}?" if (folder / "bin").is_dir() else ""
            raise InputError(f"{folder}: holds no fairseq dictionary (dict*.txt){hint}")
        if cfg.left_pad_target:
            raise InputError("--left-pad-target is not supported: positions count from the left")
        settings.check_rules(settings.dataclass_of(cls), cfg)
        return cls(cfg, *cls.load_dictionaries(cfg, folder))

    @classmethod
    def load_dictionaries(cls, cfg: Any, folder: Path) -> tuple[Any, Any]:
        if len(list(folder.glob("dict*.txt"))) == 1:
            raise InputError(f"{folder}: holds no pairs; plain text is for --task vq_autoencoding")
        stock = TranslationTask.setup_task(cfg)
        return stock.src_dict, stock.tgt_dict

    def build_bpe(self, args: Any) -> Any:
        """The data's own tokeniser, unless ``--bpe`` names another."""
        if (named := super().build_bpe(args)) or self.subwords is None:
            return named
        run = compat.run_config(self.cfg)
        if run and run.common_eval.post_process:
            logger.info("ignoring --post-process: the data's tokeniser joins the pieces")
            run.common_eval.post_process = None
        return self.subwords

    def to_text(self, batch: Tensor) -> list[str]:
        marker = None if self.subwords else self.cfg.eval_bleu_remove_bpe
        lines = [
            self.tgt_dict.string(row, marker, extra_symbols_to_ignore={self.tgt_dict.pad()})
            for row in batch.tolist()
        ]
        return [self.subwords.decode(line) for line in lines] if self.subwords else lines

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        # Not as a decorator: fairseq reads this signature to decide whether to pass the flag.
        with exit_on_input_error():
            if not from_checkpoint and (run := compat.run_config(self.cfg)):
                configure_run(run, self.criterion)
            model = self.new_model(cfg, from_checkpoint)
        # fairseq loads the data after this.
        self.length_limits = utils.resolve_max_positions(self.length_limits, model.max_positions())
        return model

    def new_model(self, cfg: Any, from_checkpoint: bool) -> Any:
        model = FairseqTask.build_model(self, cfg, from_checkpoint)
        if not isinstance(model, tuple(models.MODEL_REGISTRY[it] for it in self.families)):
            names = ", or ".join([f"{self.families[0]}, _small or _tiny", *self.families[1:]])
            raise InputError(f"--task {self.cfg._name} needs --arch {names}")
        if not from_checkpoint:
            self.start_from_vectors(model)
        return model

    def shard(self, split: str, epoch: int) -> Path:
        """Training takes the folders in turn, and the other sets are in the first."""
        turn = epoch - 1 if split == self.cfg.train_subset else 0
        return self.folders[turn % len(self.folders)]

    def read_sentences(self, path: Path) -> Any:
        """None if there is no such file."""
        return data_utils.load_indexed_dataset(str(path), self.src_dict, self.cfg.dataset_impl)

    def load_pairs(self, split: str, epoch: int, combine: bool) -> LanguagePairDataset:
        try:
            super().load_dataset(split, epoch, combine)
        except FileNotFoundError:
            raise InputError(f"{self.cfg.data}: holds no {split} set") from None
        return self.datasets[split]

    @exit_on_input_error()
    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **_: Any) -> None:
        pairs = self.datasets[split] = self.load_pairs(split, epoch, combine)
        limits = self.length_limits
        if self.cfg.truncate_training and split == self.cfg.train_subset:
            limits = [min(limit, self.cfg.truncate_training + 1) for limit in limits]
        pairs.src = self.truncated(pairs.src, limits[0], f"{split} sources")
        pairs.src_sizes = pairs.src.sizes
        if pairs.tgt is not None:
            pairs.tgt = self.truncated(pairs.tgt, limits[1], f"{split} targets")
            pairs.tgt_sizes = pairs.tgt.sizes

    @staticmethod
    def truncated(sentences: Any, limit: int, name: str) -> TruncatedDataset:
        if count := int((sentences.sizes > limit).sum()):
            logger.warning("%d %s are cut to %d tokens", count, name, limit - 1)
        return TruncatedDataset(sentences, limit)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Any
    ) -> tuple[list[Tensor], list[int]]:
        lines = [line.lstrip(BOM) for line in lines]
        sentences, lengths = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        limit = self.length_limits[0]
        if max(lengths) > limit:
            logger.warning("an input of %d tokens is cut to %d", max(lengths) - 1, limit - 1)
        sentences = [truncate(tokens, limit) for tokens in sentences]
        return sentences, [len(tokens) for tokens in sentences]

    def has_sharded_data(self, split: str) -> bool:
        return len(self.folders) > 1

    def begin_epoch(self, epoch: int, model: Any) -> None:
        if run := compat.run_config(self.cfg):
            compat.save_last_epoch(run, epoch)

    def can_reuse_epoch_itr(self, dataset: Any) -> bool:
        """Reused batches depend on the epoch a process began in: a resumed run would differ."""
        return False

    def sample_from(
        self,
        generator: Any,
        sample: dict[str, Any],
        steps: int,
        common: int | None = None,
        at_random: bool = False,
    ) -> Tensor:
        """Outputs from the ``common`` commonest tokens and the source's, or from all."""
        source = sample["net_input"]["src_tokens"]
        with evaluating(generator):
            network = network_of(generator)
            shortlist = Shortlist(network.output, source, len(self.tgt_dict), common)
            return greedy_decode(
                network, source, shortlist, steps, draw_columns if at_random else None
            )

    def for_criterion(self, sample: Any, model: Any, updates: int, is_dummy: bool) -> Any:
        """A training batch with all else that the criterion needs."""
        raise NotImplementedError

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> Any:
        sample = self.for_criterion(sample, model, update_num, ignore_grad)
        return super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> Any:
        source = sample["net_input"]["src_tokens"]
        generator, steps = getattr(model, "generator", model), 2 * source.size(1) + 10
        sample = {**sample, "generated": self.sample_from(generator, sample, steps)}
        loss, size, log = FairseqTask.valid_step(self, sample, model, criterion)
        outputs = self.to_text(sample["generated"])
        for name, references in zip(self.scores, (sample["target"], source), strict=True):
            log |= validation_bleu.sums(name, outputs, self.to_text(references))
        return loss, size, log

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        FairseqTask.reduce_metrics(self, logging_outputs, criterion)
        if not criterion.training:
            for name in self.scores:
                validation_bleu.report(name, logging_outputs)
            if "bleu" in self.scores:
                metrics.log_derived("ibleu", validation_bleu.ibleu_of)

    def start_from_vectors(self, *networks: Any) -> None:
        """Fill the token embeddings as ``--embeddings`` asks. A pretrained model has its own."""
        networks = tuple(it for it in networks if not isinstance(it, PretrainedModel))
        mode = str(self.cfg.embeddings)
        vectors = None if mode == "random" else load_vectors(self.tokenizer_folder)
        if vectors is None or self.subwords is None:
            if mode == "frozen":
                raise InputError(
                    f"--embeddings frozen: {self.tokenizer_folder} has no pretrained vectors; "
                    "prepare the data with --tokens gpt2"
                )
            return
        rows = torch.tensor([self.tgt_dict.index(p) for p in self.subwords.pieces.vocabulary])
        known = rows.ne(self.tgt_dict.unk())
        tables = [part.embed_tokens for net in networks for part in (net.encoder, net.decoder)]
        for table in dict.fromkeys(tables):
            reduced = torch.from_numpy(reduce_width(vectors, table.weight.size(1)))
            table.weight.data[rows[known]] = reduced[known]
            table.weight.requires_grad_(mode == "tuned")
        logger.info("embeddings start from %s and are %s", self.tokenizer_folder, mode)
