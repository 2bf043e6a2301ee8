# Do an accelerator's large steps, or eight replicas, cost quality? It can be shown on a CPU.
# `lexjax run experiments/large-steps.yaml` writes results/large-steps/.
corpus: wiki8
methods:
  - {method: [sgns, cbow, fasttext], epochs: 3, batch_size: [256, 16384]}
  - {method: glove, epochs: 4, batch_size: [2048, 131072]}
  # These steps are what eight accelerators would get for so short a run.
  - {method: [sgns, cbow, fasttext], epochs: 3, batch_size: 512, devices: 8}
  - {method: glove, epochs: 4, batch_size: 2048, devices: 8}
restrict_vocab: 30000
tasks: [men-test, ws353, simlex, google]
