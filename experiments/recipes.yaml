# How good are the presets that recipe-search.yaml chose, on tasks that did not choose them?
# These write results/recipes/.
#   python experiments/outside_vectors.py gensim-sgns
#   taskset -c 0 lexjax run experiments/recipes.yaml
corpus: wiki8
seeds: 3
methods:
  - analogy
  - analogy-no-subwords
  - similarity
  - {name: gensim's SGNS, vectors: runs/outside/gensim-sgns}
tasks: [{task: google, restrict_vocab: 30000}, ws353, simlex, men-test]
