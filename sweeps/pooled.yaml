# Which layer of BERT gives the best word vectors? All 13 trials share one pass.
# `lexjax sweep sweeps/pooled.yaml` writes results/pooled/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: grid
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: pooled}
  corpus: {value: enwiki-2015}
  pretrained: {value: google-bert/bert-base-uncased}
  words: {value: 10000}
  vocabulary: {value: {corpus: enwiki-2015, max_vocab: 10000}}
  examples: {value: 3}
  layer: {min: 0, max: 12}
