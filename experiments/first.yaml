# SGNS, CBOW, GloVe or SVD? `lexjax run experiments/first.yaml` writes results/first/.
corpus: wiki-sample
methods: [sgns, cbow, glove, svd]
seeds: [0, 1, 2]
tasks: [ws353, simlex, google]
neighbours: [music, two]
