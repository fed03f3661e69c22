"""Adding paraphrased rows to a data set, with their labels and annotations kept true."""
