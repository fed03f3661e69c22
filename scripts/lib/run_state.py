"""Say how far the run behind a checkpoint has come, for training in slices of time."""

import argparse
from pathlib import Path

import torch

from fairseq_paraphrase.schedule import Schedule


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument(
        "--stop-after",
        type=float,
        metavar="MINUTES",
        help="print the --stop-time-hours for this much more training; fairseq counts all slices",
    )
    args = parser.parse_args()
    if not args.checkpoint.exists():
        print("before the first checkpoint" if args.stop_after is None else args.stop_after / 60)
        return

    with torch.serialization.safe_globals([argparse.Namespace]):
        state = torch.load(args.checkpoint, map_location="cpu", mmap=True)
    epoch = state["extra_state"]["train_iterator"]["epoch"]
    task = state["cfg"]["task"]
    epochs = Schedule(
        task["generator_pretrain_epochs"],
        task["discriminator_pretrain_epochs"],
        task["adversarial_rounds"],
    ).epochs
    if args.stop_after is not None:
        print(state["extra_state"]["previous_training_time"] / 3600 + args.stop_after / 60)
    else:
        print("finished" if epoch > epochs else f"in epoch {epoch} of {epochs}")


if __name__ == "__main__":
    main()
