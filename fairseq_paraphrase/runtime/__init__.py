"""The networks as plain functions of their weights, for speed. Only ``stock`` needs fairseq.

fairseq's modules in ``models`` own the weights and serve the stock generation commands.
``tests/test_runtime.py`` holds the two to the same losses, gradients and tokens.
"""
