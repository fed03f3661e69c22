"""From a teacher and plain text to a student's model folder."""

import gc
import warnings
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import clear, working_in
from fairseq_paraphrase.formats.sentences import stream_sentences
from fairseq_paraphrase.formats.text import SWITCH
from fairseq_paraphrase.hub import sha256_of
from fairseq_paraphrase.paraphraser import Paraphraser, load_engine
from fairseq_paraphrase.results import ShortfallWarning
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.storage.location import check_model_destination, find_model, weights_of
from fairseq_paraphrase.training.plan import Training
from fairseq_paraphrase.training.record import beside, other_run
from fairseq_paraphrase.training.start import SCRATCH
from fairseq_paraphrase.training.teaching import PAIRS, STRETCH, Progress, Teacher, teach
from fairseq_paraphrase.training.training import train

STEERING = ("n", "keep", "overlap", "min_meaning", "variety", "beam")


@dataclass(frozen=True)
class Distillation:
    inputs: Sequence[Path]
    model: str | Path  # the teacher
    request: Request  # what the teacher is asked for
    student: Training  # its inputs become the teacher's pairs
    temperature: float | None = None  # for plain samples in place of paraphrases
    sentences: int | None = None
    detokenize: str = "auto"
    encoding: str | None = None
    device: str | None = None
    exact: bool = False
    fast: bool = False
    workers: int | None = None
    meaning_model: str | None = None
    check: bool = True
    prompt: str | None = None


def distill(job: Distillation) -> None:
    request, plain = job.request.checked(), Request().checked()
    steered = [name for name in STEERING if getattr(request, name) != getattr(plain, name)]
    if job.temperature is not None and steered:
        raise InputError(f"--temperature gives plain samples, which {steered[0]} cannot steer")
    work = beside(job.student.out, "teaching")
    student = replace(job.student, inputs=[work / PAIRS], start=SCRATCH, prompt=None)
    student.checked_flags()
    if find_model(job.model).resolve() == student.out.resolve():
        raise InputError(f"--out {student.out}: is the teacher; choose another name")

    with working_in(work):
        progress = open_teaching(job, work)
        if not (work / PAIRS).exists():
            check_model_destination(student.out, student.overwrite)
            write_pairs(job, progress, work)
            release_teacher()
        print(f"{job.model} made {progress.pairs:,} pairs of {progress.sentences:,} sentences")
        train(student, teacher=Path(job.model).name)


def write_pairs(job: Distillation, progress: Progress, work: Path) -> None:
    print(f"Paraphrasing with {job.model}", flush=True)
    texts = stream_sentences(job.inputs, job.encoding, SWITCH[job.detokenize])
    teacher = paraphraser(job) if job.temperature is None else sampler(job, job.temperature)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ShortfallWarning)  # the count of pairs shows it
        for _ in teach(teacher, islice(texts, job.sentences), progress, work):
            print(f"  {progress.sentences:,} sentences are done", flush=True)


def release_teacher() -> None:
    """The student trains in another process, which needs the GPU's memory."""
    import torch  # slow to import

    gc.collect()
    torch.cuda.empty_cache()


def open_teaching(job: Distillation, work: Path) -> Progress:
    """The teaching to resume, or a new one."""
    own = {name: getattr(job, name) for name in ("exact", "temperature", "sentences", "detokenize")}
    request = {name: str(value) for name, value in (job.request.options() | own).items()}
    request |= {"check": "True"} if job.check and job.temperature is None else {}
    request |= {"fast": "True"} if job.fast else {}
    request |= {"prompt": job.prompt} if job.prompt else {}
    request["input"] = " ".join(map(sha256_of, job.inputs))
    request["model"] = sha256_of(weights_of(find_model(job.model)))
    earlier = Progress.load(work)
    if earlier and earlier.request == request:
        return earlier  # --overwrite then starts only the student afresh
    if earlier and earlier.sentences and not job.student.overwrite:
        raise other_run(work, earlier.differences(request))
    check_model_destination(job.student.out, job.student.overwrite)
    clear(work)
    (progress := Progress(request)).save(work)
    return progress


def sampler(job: Distillation, temperature: float) -> Teacher:
    engine = load_engine(job.model, job.device, prompt=job.prompt)

    def outputs(texts: Iterator[str], done: int) -> Iterator[Sequence[str]]:
        for start in count(done, STRETCH):
            if not (stretch := list(islice(texts, STRETCH))):
                return
            seed = zlib.crc32(f"{job.request.seed} {start}".encode())
            yield from ([text] for text in engine.sample(stretch, temperature, seed))

    return outputs


def paraphraser(job: Distillation) -> Teacher:
    names = ("device", "exact", "fast", "workers", "meaning_model", "check", "prompt")
    model = Paraphraser.load(job.model, **{name: getattr(job, name) for name in names})
    return lambda texts, _: (
        [it.text for it in found if not it.unchanged]
        for found in model.paraphrase(texts, **job.request.options())
    )
