"""Networks in plain torch, which load without fairseq, and the parts that they share."""
