# Which weighting suits a word's TF-IDF in the documents?
# `lexjax sweep sweeps/tfidf.yaml` writes results/tfidf/. The file also works under `wandb agent`.
program: lexjax
command: ["${env}", "${interpreter}", -m, "${program}", trial, "${args}"]
method: grid
metric: {name: men-dev, goal: maximize}
parameters:
  method: {value: tfidf}
  corpus: {value: enwiki-2015}
  form: {values: [scikit-learn, textbook]}
  sublinear: {values: [false, true]}
