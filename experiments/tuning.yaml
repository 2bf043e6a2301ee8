# Which settings suit each method? Each gets eight, its defaults among them.
# `lexjax run experiments/tuning.yaml` writes results/tuning/.
corpus: wiki8
dim: 100
methods:
  - {method: sgns, window: [2, 5], subsample: [1e-4, 1e-3], learning_rate: [0.05, 0.1]}
  - {method: cbow, window: [2, 5], subsample: [1e-4, 1e-3], learning_rate: [0.1, 0.2]}
  - {method: fasttext, window: [2, 5], subsample: [1e-4, 1e-3], model: [skipgram, cbow]}
  - {method: glove, window: [5, 10], subsample: [0, 1e-4], x_max: [10, 100]}
  - {method: ppmi, window: [2, 5], subsample: [0, 1e-4], shift: [1, 5]}
  - {method: svd, window: [3, 5], subsample: [0, 1e-4], exponent: [0, 0.5]}
  - {method: lsa, corpus: wiki8-articles, cells: [log-tfidf, tfidf], exponent: [0, 0.5, 0.75, 1]}
vocabulary: wiki8
restrict_vocab: 30000
tasks: tuning
