"""How well the screen and whole readings tell the good edits of the phrase table from the bad.

Usage: python -m default_model.measure_screen
"""

import torch
from sklearn.metrics import roc_auc_score

from default_model.labelled_edits import labelled_edits
from fairseq_paraphrase.checks import ready


def main() -> None:
    device, data = torch.device("cpu"), labelled_edits("valid")
    groups = [[(source, output) for output in labels] for source, labels in data]
    good = [label == "keep" for it in data for label in it.labels.values()]
    readings = {
        "screen": [it for group in groups for it in ready.screen(group, "en", device)],
        "whole reading": ready.check([pair for group in groups for pair in group], "en", device),
    }
    print(f"{len(good)} edits, of which {sum(good)} are good")
    for name, verdicts in readings.items():
        area = roc_auc_score(good, [it.sureness for it in verdicts])
        passed = [is_good for it, is_good in zip(verdicts, good, strict=True) if it.accepted]
        print(f"{name}: AUC {area:.3f}; {len(passed)} pass, of which {sum(passed)} are good")


if __name__ == "__main__":
    main()
