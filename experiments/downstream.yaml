# Do vectors from wiki8 help to classify texts, and to translate words into German?
# The static vectors are the leaderboard's, and each network gives its last layer.
# The German text is a third as long, so it gets three times the epochs.
# These write results/downstream/.
#   taskset -c 0 lexjax train mlm --corpus wiki8 --epochs 0.4 --words 1000 --out runs/mlm
#   taskset -c 0 lexjax train elmo --corpus wiki8 --epochs 0.6 --words 1000 --out runs/elmo
#   lexjax train sgns --corpus de-novels --epochs 15 --subsample 1e-3 --devices 1 --out runs/de-sgns
#   lexjax train fasttext --corpus de-novels --epochs 15 --model cbow --window 2 --subsample 1e-4 --devices 1 --out runs/de-fasttext
#   lexjax run experiments/downstream.yaml
corpus: wiki8
seeds: 3
words: 100  # Texts go through the networks whole, so their words' own vectors are not used.
methods:
  - {name: TF-IDF, method: tfidf, corpus: wiki8-articles, sublinear: true, max_n: 2, tasks: &linear [sst2, trec]}
  - {name: random, method: random}
  - {name: SGNS, method: sgns, subsample: 1e-3}
  - {name: fastText, method: fasttext, model: cbow, window: 2, subsample: 1e-4}
  - {name: GloVe, method: glove, subsample: 1e-4}
  - {name: masked LM, method: pooled, pretrained: runs/mlm, layer: 4, seeds: 1, tasks: *linear}
  - {name: ELMo, method: pooled, pretrained: runs/elmo, layer: 2, seeds: 1, tasks: *linear}
  - {name: BERT-base, method: pooled, layer: 12, seeds: 1, tasks: *linear}
vocabulary: wiki8
tasks:
  - sst2
  - {name: sst2 frozen, task: sst2, classifier: frozen}
  - {name: sst2 tuned, task: sst2, classifier: tuned}
  - trec
  - {name: trec frozen, task: trec, classifier: frozen}
  - {name: trec tuned, task: trec, classifier: tuned}
  - {name: to German SGNS, task: en-de, target: runs/de-sgns}
  - {name: to German fastText, task: en-de, target: runs/de-fasttext}
