# Which settings give the best vectors from wiki8 in a few minutes? Judged on the tuning sets only.
# `taskset -c 0 lexjax run experiments/recipe-search.yaml` writes results/recipe-search/.
corpus: wiki8
dim: 300
output: joined
methods:
  - {method: cbow, window: 8, negatives: 23, epochs: 18, learning_rate: 0.04, ordered: [0, 0.32]}
  - {method: fasttext, model: cbow, window: 8, negatives: 15, epochs: 10, learning_rate: 0.05, ordered: [0, 0.32]}
  - {method: fasttext, model: cbow, window: 5, min_n: 4, negatives: 15, epochs: 12, learning_rate: 0.06, ordered: [0, 0.32]}
  - {method: fasttext, model: cbow, dim: 500, window: 3, min_n: 4, negatives: 15, epochs: 10, learning_rate: 0.07}
  - {method: fasttext, window: 3, min_n: 4, negatives: 15, epochs: 10}
restrict_vocab: 30000
tasks: tuning
