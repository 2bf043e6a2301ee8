# recipe-search.yaml with word and context vectors side by side. Judged on the tuning sets only.
# `lexjax run experiments/recipe-search-joined.yaml` writes results/recipe-search-joined/.
corpus: wiki8
dim: 300
output: joined
methods:
  - {method: cbow, window: 8, negatives: 23, epochs: 18, learning_rate: 0.04}
  - {method: sgns, window: 5, negatives: 15, epochs: 10, learning_rate: 0.025}
  - {method: fasttext, model: cbow, window: 8, negatives: 15, epochs: 10, learning_rate: 0.05}
  - {method: fasttext, model: cbow, window: 5, min_n: 4, negatives: 15, epochs: 12, learning_rate: 0.06}
  - {method: fasttext, model: cbow, dim: 500, window: 3, min_n: 4, epochs: 8, learning_rate: 0.07}
  - {method: fasttext, dim: 500, window: 2, min_n: 4, epochs: 7}
restrict_vocab: 30000
tasks: tuning
