# Which rate and layer suit ELMo?
# `lexjax sweep sweeps/elmo.yaml` writes results/elmo/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: random
run_cap: 12
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: elmo}
  corpus: {value: wiki8}
  epochs: {value: 0.25}
  learning_rate: {distribution: log_uniform_values, min: 1.0e-3, max: 1.0e-2}
  layer: {values: [0, 1, 2]}
