# Which weighting and rate suit GloVe?
# `lexjax sweep sweeps/glove.yaml` writes results/glove/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: random
run_cap: 24
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: glove}
  corpus: {value: wiki8}
  learning_rate: {distribution: log_uniform_values, min: 0.05, max: 0.5}
  x_max: {distribution: log_uniform_values, min: 3, max: 100}
  weight_exponent: {min: 0.5, max: 1.0}
  window: {values: [5, 10, 15]}
