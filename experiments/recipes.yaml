# How good are the presets that recipe-search.yaml chose, on tasks that did not choose them?
# `taskset -c 0 lexjax run experiments/recipes.yaml` writes results/recipes/.
corpus: wiki8
seeds: 3
methods: [analogy, analogy-no-subwords, similarity]
tasks: [{task: google, restrict_vocab: 30000}, ws353, simlex, men-test]
