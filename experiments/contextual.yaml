# What do the masked LM and ELMo learn from wiki8 on a CPU, beside their untrained selves?
# `lexjax run experiments/contextual.yaml` writes results/contextual/.
corpus: wiki8
methods:
  - {method: mlm, name: masked LM, epochs: 0.15}
  - {method: elmo, name: ELMo, epochs: 0.22}
  - {method: mlm, name: untrained masked LM, epochs: 1.0e-6}
  - {method: elmo, name: untrained ELMo, epochs: 1.0e-6}
tasks: [men-test, ws353, simlex, google, wic]
