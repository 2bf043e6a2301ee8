# Which window, smoothing and shift suit PPMI?
# `lexjax sweep sweeps/ppmi.yaml` writes results/ppmi/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: grid
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: ppmi}
  corpus: {value: wiki8}
  window: {values: [2, 5, 10]}
  smoothing: {values: [0.75, 1]}
  shift: {values: [1, 2, 5, 15]}
