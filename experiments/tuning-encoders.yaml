# tuning.yaml for the models that also read whole texts. Each gets eight settings.
# A network is trained once, so its settings are ways of taking word vectors from it.
# These write results/tuning-encoders/.
#   taskset -c 0 lexjax train mlm --corpus wiki8 --epochs 0.4 --words 1000 --out runs/mlm
#   taskset -c 0 lexjax train elmo --corpus wiki8 --epochs 0.6 --words 1000 --out runs/elmo
#   lexjax run experiments/tuning-encoders.yaml
corpus: wiki8
words: 30000
methods:
  - {method: tfidf, corpus: wiki8-articles, form: [scikit-learn, textbook], sublinear: [false, true], max_df: [1.0, 0.9]}
  - {method: pooled, name: masked LM, pretrained: runs/mlm, layer: [0, 1, 2, 3, 4]}
  - {method: pooled, name: masked LM, pretrained: runs/mlm, layer: [1, 2, 4], examples: 3}
  - {method: pooled, name: ELMo, pretrained: runs/elmo, layer: [0, 1, 2], centre: [true, false]}
  - {method: pooled, name: ELMo, pretrained: runs/elmo, layer: [1, 2], examples: 3}
  - {method: pooled, name: BERT-base, layer: [0, 1, 2, 3, 4, 5, 6, 8]}
vocabulary: wiki8
restrict_vocab: 30000
tasks: tuning
