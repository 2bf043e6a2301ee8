# Which settings give the best vectors from wiki8 in a few minutes? Judged on the tuning sets only.
# `lexjax run experiments/recipe-search.yaml` writes results/recipe-search/.
corpus: wiki8
dim: 300
methods:
  - {method: cbow, window: 8, negatives: 23, epochs: 12, learning_rate: 0.05}
  - {method: fasttext, model: cbow, window: 8, negatives: 15, epochs: 10, learning_rate: 0.05}
  - {method: sgns, window: 3, negatives: 15, epochs: 10, learning_rate: 0.025}
  - {method: fasttext, window: 3, min_n: 4, epochs: 8}
  - {method: fasttext, window: 5, min_n: 4, negatives: 15, epochs: 10}
  - {method: cbow, window: 8, negatives: 23, epochs: 20}
  - {method: fasttext, model: cbow, window: 5, min_n: 4, negatives: 15, epochs: 15}
  - {method: cbow, window: 3, negatives: 15, epochs: 20}
restrict_vocab: 30000
tasks: tuning
