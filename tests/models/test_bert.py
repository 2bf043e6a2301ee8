"""Against `transformers`, where it is installed."""

import importlib.util
import json
import string
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import lexjax as lx
from lexjax.models.sources import is_checkpoint

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("transformers"), reason="needs the peer"
)
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "the",
    "bank",
    "river",
    ",",
    *string.ascii_lowercase,
]
PIECES += [f"##{letter}" for letter in string.ascii_lowercase + string.digits]
TEXTS = ["The river banks, ca\xadfé £5 雪", "bank"]


@pytest.fixture(scope="module")
def peer():
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 24,
    }
    config = transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=32, **sizes)
    model = transformers.BertForMaskedLM(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.3 * torch.randn_like(weight)
    return model


@pytest.fixture
def folder(peer, tmp_path, write):
    peer.save_pretrained(tmp_path)
    write("vocab.txt", "\n".join(PIECES))
    return tmp_path


def their_states(name, text):
    """By layer and word, each the mean of its pieces."""
    import transformers

    inputs = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(name).requires_grad_(False)
    states = np.concatenate(model(**inputs, output_hidden_states=True).hidden_states)
    owners = np.array(inputs.word_ids())
    return np.stack(
        [states[:, owners == word].mean(axis=1) for word in range(inputs.word_ids()[-2] + 1)],
        axis=1,
    )


def assert_matches(name, texts):
    encoder = lx.load_encoder(name)
    sentences = list(map(encoder.split, texts))
    expected = np.concatenate([their_states(name, text) for text in texts], axis=1)
    np.testing.assert_allclose(
        encoder.by_layer(sentences, range(encoder.last_layer + 1)), expected, atol=1e-4
    )


def test_hidden_states_and_filled_masks_match(folder, peer):
    import torch

    assert_matches(folder, TEXTS)
    chances = peer(torch.tensor([[2, 5, 4, 6, 3]])).logits[0, 2].softmax(0)
    (filled,) = lx.load_encoder(folder).fill_mask("the [MASK] bank", topn=3)
    assert [piece for piece, _ in filled] == [
        PIECES[id] for id in chances.argsort(descending=True)[:3]
    ]
    assert filled[0][1] == pytest.approx(float(chances.max()), abs=1e-5)


@pytest.mark.parametrize(
    "name", ["google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_published_models_match_if_they_have_been_downloaded(name):
    import huggingface_hub

    if not isinstance(
        path := huggingface_hub.try_to_load_from_cache(name, "model.safetensors"), str
    ):
        pytest.skip(f"{name} is not in the cache")
    assert_matches(Path(path).parent, ["He sat on the river bank.", "Unaffordable loans, 雪"])
    texts = [
        "they fished from the river bank",
        "he opened an account at the bank",
        "her money is in the bank",
    ]
    river, loan, money = (
        v[p] / np.linalg.norm(v[p])
        for v, p in zip(lx.load_encoder(name).encode(texts), [5, 6, 5], strict=True)
    )
    assert loan @ money > river @ money + 0.05


def test_a_checkpoint_is_vectors_and_trains_on(folder, topic_lines, tmp_path):
    assert lx.load(folder).words[:3] == ("the", "bank", "river")
    options = {"pretrained": folder, "epochs": 8, "batch_size": 256, "held_out": 0.1}
    still, moved = (
        lx.train(lx.MaskedLM(**options, learning_rate=rate), topic_lines(), progress=False)
        for rate in (1e-12, 1e-2)
    )
    np.testing.assert_allclose(
        *(lx.load_encoder(m).encode(TEXTS)[0] for m in (still, folder)), atol=1e-5
    )
    assert moved.info["measures"]["loss"] < still.info["measures"]["loss"] - 1
    assert (moved.info["settings"]["dim"], moved.info["settings"]["length"]) == (16, 32)


def rewrite(folder, change):
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    safetensors.numpy.save_file(change(tensors), folder / "model.safetensors")


def test_old_names_and_a_model_without_a_head(folder):
    before = lx.load_encoder(folder).encode(TEXTS)[0]
    rewrite(
        folder,
        lambda t: {
            k[5:].replace("Norm.weight", "Norm.gamma"): v
            for k, v in t.items()
            if k.startswith("bert.")
        },
    )
    np.testing.assert_array_equal(lx.load_encoder(folder).encode(TEXTS)[0], before)
    with pytest.raises(lx.InputError, match=r"no masked-language-model head"):
        lx.load_encoder(folder).fill_mask("[MASK]")


def test_a_broken_or_foreign_checkpoint_is_named(folder, write):
    config = json.loads((folder / "config.json").read_text())
    faults = {"model_type": "gpt2", "hidden_act": "relu", "hidden_size": 32, "num_hidden_layers": 3}
    messages = ["Only BERT", "Only GELU", "has the shape", "lacks the tensor encoder.layer.2"]
    for fault, message in zip(faults.items(), messages, strict=True):
        write("config.json", json.dumps(config | dict([fault])))
        with pytest.raises(lx.InputError, match=message):
            lx.load_encoder(folder)
    write("model.safetensors", b"cut short")
    with pytest.raises(lx.InputError, match="damaged"):
        lx.load_encoder(folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(lx.NotFoundError, match="reads no pickle"):
        lx.load_encoder(folder)


def test_a_mistyped_path_is_not_looked_for_on_the_hub():
    assert [is_checkpoint(name) for name in ("runs/sgnss", "hf:someone/bert")] == [False, True]


def test_the_tokenizers_options_are_obeyed(folder, write):
    write("vocab.txt", "\n".join([*PIECES[:-2], "schön", "日本"]))
    write("tokenizer_config.json", '{"strip_accents": false, "tokenize_chinese_chars": false}')
    units, _ = lx.load_encoder(folder).spelling.spell(["Schön", "日本"])
    assert units.tolist() == [len(PIECES) - 2, len(PIECES) - 1]


def test_documents_are_embedded_as_the_model_splits_them(folder):
    texts = [" ".join(PIECES[-5:]).replace("##", "").title() + ",", "?"]
    expected = [vectors.mean(axis=0) for vectors in lx.load_encoder(folder).encode(texts)]
    np.testing.assert_allclose(lx.embed_documents(folder, texts), expected, atol=1e-5)
