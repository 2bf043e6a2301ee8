"""lexjax's text classifier in PyTorch, with the same optimisers and early stopping.

python run_torch.py LABELLED.csv VECTORS.kv OUT
"""

import copy
import csv
import re
import sys
from pathlib import Path

import numpy as np
import torch
from gensim.models import KeyedVectors
from torch import nn


class Network(nn.Module):
    def __init__(self, table: np.ndarray, classes: int) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(torch.tensor(table), False, 0, sparse=True)
        self.filters = nn.Conv1d(table.shape[1], 128, 3, padding=1)
        self.out = nn.Sequential(nn.Dropout(0.5), nn.Linear(128 + table.shape[1], classes))

    def forward(self, texts: list[torch.Tensor]) -> torch.Tensor:
        ids = nn.utils.rnn.pad_sequence(texts, batch_first=True)
        words, is_word = self.words(ids), (ids > 0)[:, None]
        peaks = (self.filters(words.mT).relu() * is_word).amax(2)
        return self.out(torch.cat([peaks, words.sum(1) / is_word.sum(2).clamp(1)], 1))


def main(labelled: str, start: str, out: str) -> None:
    torch.manual_seed(0)
    with Path(labelled).open(encoding="utf-8", newline="") as file:
        texts, labels = zip(*list(csv.reader(file))[1:], strict=True)
    numbers = {"": 0}
    split = (re.findall(r"[\w']+", text.lower()) or [""] for text in texts)
    ids = [torch.tensor([numbers.setdefault(w, len(numbers)) for w in own]) for own in split]
    names, classes = np.unique(labels, return_inverse=True)
    vectors, classes = KeyedVectors.load(start, mmap="r"), torch.tensor(classes)
    table = np.random.default_rng(0).normal(0, 0.05, (len(numbers), vectors.vector_size))
    known = [word for word in numbers if word in vectors]
    table[[numbers[word] for word in known]] = vectors[known] * 0.2 / vectors[known].std()
    table[0] = 0
    network = Network(table.astype(np.float32), len(names))
    rows, *head = network.parameters()
    optimizers = torch.optim.Adam(head, 2e-3, fused=True), torch.optim.Adagrad([rows], 0.03)
    held, losses = len(ids) // 10, []
    while len(losses) < 30 and (not losses or len(losses) - np.argmin(losses) <= 2):
        network.train()
        for batch in (held + torch.randperm(len(ids) - held)).split(32):
            nn.functional.cross_entropy(network([ids[n] for n in batch]), classes[batch]).backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
        with torch.no_grad():
            losses.append(nn.functional.cross_entropy(network.eval()(ids[:held]), classes[:held]))
        if losses[-1] == min(losses):
            best = copy.deepcopy(network.state_dict())
    torch.save(best, out)


if __name__ == "__main__":
    main(*sys.argv[1:])
