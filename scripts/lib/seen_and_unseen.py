"""Test scores, apart for the sources that training has on either side and those that it has not."""

import argparse
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.measures import HEADERS, scores_from, statistics
from fairseq_paraphrase.formats.text import align, read_lines, wording


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a prepared folder")
    parser.add_argument("outputs", type=Path, help="a line for each of its test sources")
    args = parser.parse_args()
    text = args.data / "text"
    known = {
        wording(line) for side in ("src", "tgt") for line in read_lines(text / f"train.{side}")
    }
    files = (text / "test.src", text / "test.tgt", args.outputs)
    sources, references, outputs = align([(path, read_lines(path)) for path in files])
    rows = list(zip(sources, references, outputs, Meaning()(sources, outputs), strict=True))
    seen = [row for row in rows if wording(row[0]) in known]
    unseen = [row for row in rows if wording(row[0]) not in known]

    table = []
    for name, part in (("all", rows), ("seen", seen), ("unseen", unseen))[: 3 if seen else 1]:
        inputs, wanted, written, cosines = zip(*part, strict=True)
        for system, texts, meaning in (("model", written, fmean(cosines)), ("copy", inputs, 1)):
            scores = scores_from(statistics(inputs, [wanted], texts).sum(0), IBLEU_ALPHA)
            table.append([f"{len(part):,} {name}", system, *scores.values(), meaning])
    headers = ["sources", "", *(HEADERS[key] for key in scores), "meaning"]
    print(tabulate(table, headers, "github", floatfmt=[".2f"] * (len(headers) - 1) + [".3f"]))


if __name__ == "__main__":
    main()
