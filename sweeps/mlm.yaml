# Which rate and masking suit the masked LM?
# `lexjax sweep sweeps/mlm.yaml` writes results/mlm/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: bayes
run_cap: 12
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: mlm}
  corpus: {value: wiki8}
  epochs: {value: 0.25}
  learning_rate: {distribution: log_uniform_values, min: 5.0e-4, max: 5.0e-3}
  mask_rate: {values: [0.15, 0.25, 0.4]}
  whole_words: {values: [true, false]}
