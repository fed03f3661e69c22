# fairseq-hydra-train --config-dir examples --config-name hydra_config \
#     task.data=$PWD/data/bin checkpoint.save_dir=$PWD/checkpoints
common:
  user_dir: fairseq_paraphrase
task:
  _name: adversarial_paraphrase
  data: ???
  generator_pretrain_epochs: 6
  discriminator_pretrain_epochs: 1
  adversarial_rounds: 2
  discriminator_arch: conv_token_discriminator_small
model: # Hydra takes a model's name and sizes; these are those of conv_adv_generator_small
  _name: conv_adv_generator
  embed_dim: 192
  conv_dim: 192
  dropout: 0.0
  sampled_softmax: 1000
criterion:
  _name: penalized_nll
optimizer:
  _name: adam
lr_scheduler:
  _name: inverse_sqrt
  warmup_updates: 150
optimization:
  lr: [3e-3]
  clip_norm: 1
dataset:
  max_tokens: 2500
  num_workers: 0
checkpoint:
  best_checkpoint_metric: ibleu
