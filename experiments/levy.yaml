# Do the findings of Levy, Goldberg and Dagan (2015) hold on 17M words?
# `lexjax run experiments/levy.yaml` writes results/levy/. experiments/claims.py judges each one.
corpus: wiki8
dim: 100
seeds: 3
methods:
  # Each changes one setting of a common base.
  - {method: ppmi, window: [2, 5, 10]}
  - {method: ppmi, smoothing: 1}
  - {method: svd, weights: flat, window: 2, exponent: [0, 0.5, 1]}
  - {method: svd, weights: flat, window: 2, smoothing: 1}
  - {method: svd, weights: flat, window: 2, shift: 5}
  - {method: svd, weights: flat, window: [5, 10]}
  - {method: sgns, negatives: [1, 15]}
  - {method: sgns, negatives: 15, output: sum}
  - {method: glove, subsample: 1e-4, output: word}
  # The winners of tuning.yaml.
  - {name: tuned ppmi, method: ppmi, subsample: 1e-4, shift: 5}
  - {name: tuned svd, method: svd, subsample: 1e-4}
  - {name: tuned sgns, method: sgns, subsample: 1e-3}
  - {name: tuned glove, method: glove, subsample: 1e-4}
tasks:
  - ws353
  - simlex
  - men-test
  - simverb-test
  - {task: google, name: 3cosadd, restrict_vocab: 30000}
  - {task: google, name: 3cosmul, restrict_vocab: 30000, analogy: 3cosmul}
