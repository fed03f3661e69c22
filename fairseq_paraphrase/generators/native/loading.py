"""From a model folder or a checkpoint to the engine for its kind of model."""

from pathlib import Path

from fairseq_paraphrase.generators.native.engine import Engine
from fairseq_paraphrase.generators.native.round_trip import RoundTripEngine
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.stored_model import StoredModel, read_folder


def engine_of(model: StoredModel, device: str | None = None, exact: bool = False) -> Engine:
    if model.round_trip:
        return RoundTripEngine(model, model.round_trip, device, exact)
    return Engine(model, device, exact)


def read_model(path: Path) -> StoredModel:
    if path.is_dir():
        return read_folder(path)
    with quietly():  # these two need fairseq
        from fairseq_paraphrase.storage.checkpoint import read_checkpoint
        from fairseq_paraphrase.storage.checkpoint_file import read_state

        return read_checkpoint(path, read_state(path))
