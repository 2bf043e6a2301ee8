# Which weighting, dim and exponent suit LSA?
# `lexjax sweep sweeps/lsa.yaml` writes results/lsa/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: grid
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: lsa}
  corpus: {value: enwiki-2015}
  cells: {values: [log-tfidf, tfidf]}
  dim: {values: [50, 100, 200, 300]}
  exponent: {values: [0, 0.5, 1]}
