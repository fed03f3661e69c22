"""Print Quora's questions once each, without their pairing and without any held-out question."""

import argparse
import sys
from pathlib import Path

from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.formats.pairs import read_table_pairs
from fairseq_paraphrase.formats.text import read_lines, wording


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="question pairs, duplicates or not")
    parser.add_argument("--held-out", type=Path, nargs="+", required=True, help="a question a line")
    args = parser.parse_args()

    taken = {"", *(wording(line) for path in args.held_out for line in read_lines(path))}
    for path in args.tables:
        for pair in read_table_pairs(path, use_labels=False).pairs:
            for question in pair:
                if (key := wording(question)) not in taken:
                    taken.add(key)
                    sys.stdout.buffer.write(f"{question}\n".encode())


if __name__ == "__main__":
    main()
