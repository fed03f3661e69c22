"""Train a fast student on a paraphraser's outputs for plain text. Run it again to resume."""

import argparse
import gc
import zlib
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from tqdm import tqdm

from fairseq_paraphrase.cli import paraphrasing, prepare, shared, train
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import clear, working_in
from fairseq_paraphrase.formats.sentences import stream_sentences
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.storage.location import check_model_destination, find_model, weights_of
from fairseq_paraphrase.training.record import checksum, other_run
from fairseq_paraphrase.training.teaching import PAIRS, STRETCH, Progress, Teacher, teach

STEERING = {"n": 1, "keep": [], "overlap": None, "min_meaning": None, "variety": 0, "beam": None}
READING = ("language", "sentences", "detokenize")
SHAPE_THE_PAIRS = (*STEERING, *READING, "check", "exact", "seed", "temperature")
STUDENTS = ("minutes", "tokens", "pretrained", "vocab_size", "lowercase", "fairseq", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="FILE", help="plain text, a sentence a line")
    paraphrasing.add_arguments(parser)
    text = "learn from the model's plain samples, not from what generate gives; 0 is greedy"
    add("--temperature", type=shared.number(float, 0, 100), help=text)
    add("--sentences", type=shared.number(int, 1), metavar="N", help="use only the first N")
    shared.add_detokenize(parser)
    train.add_run_arguments(parser)
    prepare.add_token_arguments(parser)


def run(args: argparse.Namespace) -> None:
    steered = [name for name, default in STEERING.items() if getattr(args, name) != default]
    if args.temperature is not None and steered:
        raise InputError(f"--temperature gives plain samples, which {steered[0]} cannot steer")
    work = train.beside(args.out, "teaching")
    student = student_arguments(args, work / PAIRS)
    train.checked_flags(student)
    if find_model(args.model).resolve() == args.out.resolve():
        raise InputError(f"--out {args.out}: is the teacher; choose another name")

    with working_in(work):
        progress = open_teaching(args, work)
        if not (work / PAIRS).exists():
            check_model_destination(args.out, args.overwrite)
            write_pairs(args, progress, work)
            release_teacher()
        print(f"{args.model} made {progress.pairs:,} pairs of {progress.sentences:,} sentences")
        train.run(student, teacher=Path(args.model).name)


def write_pairs(args: argparse.Namespace, progress: Progress, work: Path) -> None:
    texts = stream_sentences(args.inputs, args.encoding, shared.SWITCH[args.detokenize])
    teacher = sampler(args) if args.temperature is not None else paraphraser(args)
    with tqdm(initial=progress.sentences, unit="line", disable=None, leave=False) as bar:
        for _ in teach(teacher, islice(texts, args.sentences), progress, work):
            bar.update(progress.sentences - bar.n)


def release_teacher() -> None:
    """The student trains in another process, which needs the GPU's memory."""
    import torch  # slow to import

    gc.collect()
    torch.cuda.empty_cache()


def open_teaching(args: argparse.Namespace, work: Path) -> Progress:
    request = {name: str(getattr(args, name)) for name in SHAPE_THE_PAIRS}
    request["input"] = " ".join(map(checksum, args.inputs))
    request["model"] = checksum(weights_of(find_model(args.model)))
    earlier = Progress.load(work)
    if earlier and earlier.request == request:
        return earlier  # --overwrite then starts only the student afresh
    if earlier and earlier.sentences and not args.overwrite:
        raise other_run(work, earlier.differences(request))
    check_model_destination(args.out, args.overwrite)
    clear(work)
    (progress := Progress(request)).save(work)
    return progress


def sampler(args: argparse.Namespace) -> Teacher:
    engine = load_engine(args.model, args.device)

    def outputs(texts: Iterator[str], done: int) -> Iterator[Sequence[str]]:
        for start in count(done, STRETCH):
            if not (stretch := list(islice(texts, STRETCH))):
                return
            seed = zlib.crc32(f"{args.seed} {start}".encode())
            yield from ([text] for text in engine.sample(stretch, args.temperature, seed))

    return outputs


def paraphraser(args: argparse.Namespace) -> Teacher:
    session = paraphrasing.Session(args)
    return lambda texts, _: (
        [it.text for it in found if not it.unchanged] for found in session.run(texts)
    )


def student_arguments(args: argparse.Namespace, pairs: Path) -> argparse.Namespace:
    """Those of ``train``."""
    train.add_arguments(parser := argparse.ArgumentParser())
    student = parser.parse_args(["--out", "model", "pairs"])
    student.inputs, student.out, student.overwrite = [pairs], args.out, args.overwrite
    vars(student).update({name: getattr(args, name) for name in STUDENTS})
    return student
