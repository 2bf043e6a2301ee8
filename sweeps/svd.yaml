# Which dim, exponent and output suit SVD? All 24 trials share one factorisation.
# `lexjax sweep sweeps/svd.yaml` writes results/svd/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: grid
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: svd}
  corpus: {value: wiki8}
  dim: {values: [50, 100, 200, 300]}
  exponent: {values: [0, 0.5, 1]}
  output: {values: [word, sum]}
