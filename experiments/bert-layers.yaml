# Which layer of BERT gives the best word vectors, when pooled over contexts?
# `lexjax run experiments/bert-layers.yaml` writes results/bert-layers/.
corpus: enwiki-2015
methods:
  - method: pooled
    name: BERT-base
    pretrained: google-bert/bert-base-uncased
    examples: 10
    layer: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
vocabulary: {corpus: enwiki-2015, max_vocab: 30000}
tasks: [simlex, ws353]
