"""From text to what a model reads: tokenisers, pretrained vectors, prepared folders."""
