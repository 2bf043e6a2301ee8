# What do the masked LM and ELMo learn from wiki8 on a CPU, beside their untrained selves?
# These write results/contextual/. Each training takes under 40 minutes on one core.
#   taskset -c 0 lexjax train mlm --corpus wiki8 --epochs 0.4 --words 1000 --out runs/mlm
#   taskset -c 0 lexjax train elmo --corpus wiki8 --epochs 0.6 --words 1000 --out runs/elmo
#   lexjax train mlm --corpus wiki8 --epochs 1e-6 --words 1000 --out runs/mlm-untrained
#   lexjax train elmo --corpus wiki8 --epochs 1e-6 --words 1000 --out runs/elmo-untrained
#   lexjax data words men-test ws353 simlex > runs/task-words.txt
#   lexjax run experiments/contextual.yaml
corpus: wiki8
words: runs/task-words.txt
examples: [0, 30]
methods:
  - {method: pooled, name: masked LM, pretrained: runs/mlm, layer: 4}
  - {method: pooled, name: ELMo, pretrained: runs/elmo, layer: 2}
  - {method: pooled, name: untrained masked LM, pretrained: runs/mlm-untrained, layer: 4}
  - {method: pooled, name: untrained ELMo, pretrained: runs/elmo-untrained, layer: 2}
tasks: [men-test, ws353, simlex, wic]
