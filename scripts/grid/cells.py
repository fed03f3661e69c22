"""Running one cell. Each step leaves a file, and is skipped once that file is there."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines, write_lines
from fairseq_paraphrase.formats.writing import replacing
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.tokenizers.word_pieces import words_of
from grid import recipes
from grid.recipes import SYSTEMS, System

PLUGIN = ["--user-dir", "fairseq_paraphrase", "--task", "adversarial_paraphrase"]
TRAINING = "--criterion penalized_nll --optimizer fused_adam --num-workers 0 --log-format json"
SAVING = "--no-epoch-checkpoints --save-interval-updates 500 --keep-interval-updates 1"


def execute(module: str, arguments: list[object], log: Path) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-W", "ignore", "-m", module, *map(str, arguments)]
    with log.open("a") as file:
        if subprocess.run(command, stdout=file, stderr=file).returncode:
            raise InputError(f"{module} failed; see {log}")


@dataclass(frozen=True)
class Split:
    name: str
    scale: str
    quora: Path
    folder: Path
    vectors: Path | None
    more_flags: list[str]

    def data(self, tokens: str = "gpt2") -> Path:
        if not (out := self.folder / f"data-{tokens}").joinpath("prepare.json").exists():
            flags: list[object] = ["--split", self.name, "--tokens", tokens, "--lowercase"]
            if tokens == "fasttext":
                flags += ["--pretrained", self.vectors or self.own_vectors()]
            arguments = ["prepare", self.quora, "--out", out, *flags]
            execute("fairseq_paraphrase", arguments, self.folder / "prepare.log")
        return out

    def text(self, name: str) -> Path:
        return self.data() / "text" / name

    def own_vectors(self) -> Path:
        """fastText's skip-gram vectors of this split's training text."""
        try:
            import fasttext
        except ImportError:
            raise InputError("the fastText row needs --vectors, or pip install fasttext") from None
        text, path = self.folder / "words.txt", self.folder / "trained.vec"
        lines = (line for side in ("src", "tgt") for line in read_lines(self.text(f"train.{side}")))
        write_lines(text, (" ".join(word for _, word in words_of(line)) for line in lines))
        settings = {"dim": recipes.FASTTEXT_WIDTH, "minCount": 1, "thread": 1, "verbose": 0}
        model = fasttext.train_unsupervised(str(text), bucket=200_000, **settings)
        write_lines(path, (" ".join([it, *map("{:.4f}".format, model[it])]) for it in model.words))
        return path

    def arguments(self, system: System, flags: str) -> list[object]:
        bin_folder = self.data(system.tokens) / "bin"
        return [bin_folder, *PLUGIN, *f"{TRAINING} {SAVING} {flags}".split(), *self.more_flags]

    def train(self, system: System, done: Path, flags: str, *more: object) -> Path:
        """fairseq resumes from the folder's last checkpoint."""
        if not done.exists():
            print(f"{self.name}: training {done.parent.name} to {done.name}", flush=True)
            arguments = [*self.arguments(system, flags), "--save-dir", done.parent, *more]
            execute("fairseq_cli.train", arguments, done.parent / "train.log")
            Path(shutil.copy(done.parent / "checkpoint_last.pt", f"{done}.part")).replace(done)
        return done

    def start_of(self, system: System) -> Path:
        kind = "transformer" if system.transformer else "conv"
        return self.folder / f"pretrained-{kind}-{system.tokens}"

    def before_rounds(self, name: str) -> Path:
        """The shared generator; for an adversarial system, with its pre-trained discriminator."""
        system = SYSTEMS[name]
        pairs = json.loads((self.data() / "prepare.json").read_text())["sizes"]["train"]
        first = recipes.first_stage(self.scale, system, pairs)
        start = self.train(system, self.start_of(system) / "final.pt", first)
        if system.objective is None:
            return start
        done = self.folder / f"discriminator-{name}" / "final.pt"
        flags = recipes.discriminator_stage(self.scale, system)
        return self.train(system, done, flags, "--generator-checkpoint", start)

    def outputs(self, name: str, seed: int | None = None) -> Path:
        return self.folder / (name if seed is None else f"whole-rounds/{name}-{seed}") / "test.out"

    def run(self, name: str, seed: int | None = None) -> None:
        """With a seed the rounds are whole.

        The last checkpoint is tested: the best one might be from before the rounds.
        """
        if (out := self.outputs(name, seed)).exists():
            return
        system, start = SYSTEMS[name], self.before_rounds(name)
        flags = recipes.second_stage(self.scale, system)
        flags += "" if seed is None else f" --max-update 0 --seed {seed}"
        final = self.train(system, out.with_name("final.pt"), flags, "--finetune-from-model", start)
        print(f"{self.name}: decoding with {name}", flush=True)
        sources = read_lines(self.text("test.src"))
        with replacing(out) as file:
            outputs = load_engine(final, None).sample(sources, temperature=0, seed=1)
            file.writelines(f"{line}\n" for line in outputs)
