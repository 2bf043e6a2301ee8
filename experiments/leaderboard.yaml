# Every method on wiki8, with the settings that tuning.yaml and tuning-encoders.yaml chose.
# These write results/leaderboard/.
#   taskset -c 0 lexjax train mlm --corpus wiki8 --epochs 0.4 --words 1000 --out runs/mlm
#   taskset -c 0 lexjax train elmo --corpus wiki8 --epochs 0.6 --words 1000 --out runs/elmo
#   python experiments/outside_vectors.py
#   taskset -c 0 lexjax run experiments/leaderboard.yaml
corpus: wiki8
vocabulary: wiki8
seeds: 3
methods:
  - {name: SGNS, method: sgns, subsample: 1e-3}
  - {name: CBOW, method: cbow, window: 2, subsample: 1e-4}
  - {name: fastText, method: fasttext, model: cbow, window: 2, subsample: 1e-4}
  - {name: GloVe, method: glove, subsample: 1e-4}
  - {name: PPMI, method: ppmi, subsample: 1e-4, shift: 5}
  - {name: SVD, method: svd, subsample: 1e-4}
  - {name: LSA, method: lsa, corpus: wiki8-articles, exponent: 0.5}
  - {name: TF-IDF, method: tfidf, corpus: wiki8-articles, sublinear: true}
  - {name: masked LM, method: pooled, pretrained: runs/mlm, layer: 4, examples: 3, seeds: 1}
  - {name: ELMo, method: pooled, pretrained: runs/elmo, layer: 0, seeds: 1}
  # The networks with a twentieth of that training. Their words are encoded alone.
  - {name: short masked LM, method: mlm, epochs: 0.02, seeds: 1}
  - {name: short ELMo, method: elmo, epochs: 0.03, layer: 0, seeds: 1}
  - {name: random, method: random}
  - {name: gensim's SGNS, vectors: runs/outside/gensim-sgns}
  - {name: gensim's CBOW, vectors: runs/outside/gensim-cbow}
  - {name: Stanford's GloVe, vectors: runs/outside/stanford-glove}
  - {name: fastText's own, vectors: runs/outside/fasttext}
  - {name: BERT-base, method: pooled, layer: 1, seeds: 1}
tasks: standard
