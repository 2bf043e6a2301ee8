# Which layer of BERT gives the best word vectors, when pooled over contexts?
# These write results/bert-layers/.
#   lexjax data words simlex ws353 > runs/bert-words.txt
#   lexjax run experiments/bert-layers.yaml
corpus: enwiki-2015
methods:
  - method: pooled
    name: BERT-base
    pretrained: google-bert/bert-base-uncased
    words: runs/bert-words.txt
    examples: 5
    layer: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
tasks: [simlex, ws353]
