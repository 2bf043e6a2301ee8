# Which n-grams and rate suit fastText?
# `lexjax sweep sweeps/fasttext.yaml` writes results/fasttext/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: bayes
run_cap: 24
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: fasttext}
  corpus: {value: wiki8}
  learning_rate: {distribution: log_uniform_values, min: 0.02, max: 0.1}
  min_n: {values: [3, 4, 5]}
  max_n: {values: [5, 6]}
  window: {values: [3, 5, 8]}
