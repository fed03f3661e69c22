"""Runs a module as ``python -m`` does, but ends as soon as the process that started it has gone.

The parent holds a pipe to standard input, which the system closes however the parent ends. This
file is run by its path, because fairseq refuses a ``--user-dir`` that is imported already.
"""

import os
import runpy
import sys
import threading


def exit_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    os._exit(1)  # checkpoints are written aside and renamed, so the last one is whole


if __name__ == "__main__":
    threading.Thread(target=exit_when_closed, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Whatever else reads its input must not wait.
    sys.path[0] = os.getcwd()
    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
