"""The systems of the grid and their budgets. A new row is one more entry in ``SYSTEMS``."""

from typing import NamedTuple


class Scale(NamedTuple):
    epochs: int  # of pre-training
    discriminator_epochs: int
    rounds: int
    late_updates: int  # after pre-training, at most; 0 leaves the rounds whole
    common: str
    conv: str
    transformer: str
    discriminator: str


class System(NamedTuple):
    label: str
    tokens: str = "gpt2"
    objective: str | None = None  # None goes on with maximum likelihood
    transformer: bool = False
    flags: str = ""  # for its second stage, which all others of its kind start from the same point
    discriminator_flags: str = ""  # for the discriminator's pre-training alone


SYSTEMS = {
    "transformer": System("Transformer", transformer=True),
    "convs2s": System("ConvS2S"),
    "reinforce": System("REINFORCE", objective="reinforce"),
    "reinforce-baseline": System(
        "REINFORCE with a baseline",
        objective="reinforce",
        flags="--reinforce-baseline --rollouts 1 --adversarial-lr 6e-6",
    ),
    "monte-carlo": System("Conv-Adv-MC", objective="monte-carlo"),
    "penalty": System("Conv-Adv-S", objective="penalty"),
    "penalty-twice": System(
        "Conv-Adv-S, D updated twice as often",
        objective="penalty",
        discriminator_flags="--max-tokens 1250 --batch-size 125",
    ),
    "bert": System("ConvS2S, BERT", tokens="bert"),
    "fasttext": System("ConvS2S, fastText", tokens="fasttext"),
}
CONTROL = "convs2s"
LATE_RATE = 2e-4  # of every generator, once it is pre-trained


def transformer(width: int, inner: int, layers: int, heads: int) -> str:
    return "--arch transformer --share-all-embeddings" + "".join(
        f" --{part}-embed-dim {width} --{part}-ffn-embed-dim {inner} --{part}-layers {layers}"
        f" --{part}-attention-heads {heads} --{part}-normalize-before"
        for part in ("encoder", "decoder")
    )


SCALES = {
    "small": Scale(
        epochs=4,
        discriminator_epochs=1,
        rounds=1,
        late_updates=100,
        common="--max-tokens 2500 --max-tokens-valid 8000 --adam-betas (0.9,0.98) --clip-norm 1"
        " --truncate-training 40 --dropout 0",
        conv="--arch conv_adv_generator_small --lr 4e-3",
        transformer=f"{transformer(192, 512, 2, 4)} --lr 2e-3 --sampled-softmax 1000",
        discriminator="--discriminator-lr 1e-3",
    ),
    "paper": Scale(
        epochs=20,
        discriminator_epochs=20,
        rounds=40,
        late_updates=0,
        common="--batch-size 250 --required-batch-size-multiple 1 --truncate-training 30",
        conv="--arch conv_adv_generator --lr 1e-4",
        transformer=f"{transformer(768, 2048, 6, 8)} --lr 1e-4",
        discriminator="--discriminator-lr 1e-6",
    ),
}
FASTTEXT_WIDTH = 300


def generator_flags(name: str, system: System) -> str:
    scale = SCALES[name]
    flags = f"{scale.common} {scale.transformer if system.transformer else scale.conv}"
    if system.objective is None:  # it never trains, so let it be small
        flags += " --discriminator-arch conv_token_discriminator_tiny"
    if system.tokens == "fasttext" and name == "paper":
        flags += f" --embed-dim {FASTTEXT_WIDTH}"
    return flags


def phases(generator: int, discriminator: int = 0, rounds: int = 0) -> str:
    return (
        f"--generator-pretrain-epochs {generator} --discriminator-pretrain-epochs {discriminator}"
        f" --adversarial-rounds {rounds}"
    )


def first_stage(name: str, system: System, pairs: int) -> str:
    flags = (
        f"{generator_flags(name, system._replace(objective=None))} {phases(SCALES[name].epochs)}"
    )
    if name == "small":  # the rate falls to the late one; a batch has about 160 of Quora's pairs
        updates = max(200, SCALES[name].epochs * pairs // 160)
        flags += (
            f" --lr-scheduler polynomial_decay --warmup-updates 150 --total-num-update {updates}"
        )
        flags += f" --end-learning-rate {LATE_RATE}"
    return flags


def adversarial_flags(name: str, system: System) -> str:
    objective = f"--adversarial-objective {system.objective} --adversarial-lr {LATE_RATE}"
    return f"{generator_flags(name, system)} {SCALES[name].discriminator} {objective}"


def discriminator_stage(name: str, system: System) -> str:
    epochs = SCALES[name].discriminator_epochs
    return f"{adversarial_flags(name, system)} {phases(0, epochs)} {system.discriminator_flags}"


def second_stage(name: str, system: System) -> str:
    """Every generator gets as many more updates, at the same rate, with a fresh optimizer.

    Each run counts its epochs from 1, so the first of them has the same batches for all.
    """
    scale = SCALES[name]
    if system.objective is None:
        flags = f"{generator_flags(name, system)} {phases(scale.rounds)} --lr {LATE_RATE}"
    else:  # the last round's discriminator epoch would change no output
        flags = f"{adversarial_flags(name, system)} {phases(0, 0, scale.rounds)}"
        flags += f" --max-epoch {2 * scale.rounds - 1}"
    return f"{flags} --max-update {scale.late_updates} {system.flags}"
