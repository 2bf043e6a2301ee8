# Which rate, window and noise suit CBOW?
# `lexjax sweep sweeps/cbow.yaml` writes results/cbow/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: bayes
run_cap: 24
metric: {name: men-dev, goal: maximize}
early_terminate: {type: hyperband, min_iter: 3, eta: 2}
parameters:
  method: {value: cbow}
  corpus: {value: wiki8}
  learning_rate: {distribution: log_uniform_values, min: 0.03, max: 0.3}
  window: {values: [3, 5, 8, 12]}
  negatives: {values: [5, 10, 15]}
  subsample: {distribution: log_uniform_values, min: 1.0e-5, max: 1.0e-3}
  output: {values: [word, sum]}
