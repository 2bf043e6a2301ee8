"""Where a pretrained model's files are: in a folder, or on the Hugging Face Hub."""

import os
from pathlib import Path

from lexjax.errors import NotFoundError
from lexjax.extras import require
from lexjax.files import PathLike
from lexjax.vectors.formats import native
from lexjax.vectors.formats.recognising import locate

CONFIG, WEIGHTS = "config.json", "model.safetensors"
_OF_A_TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")
# Other names need hf: before them, so that a mistyped path is never sent anywhere.
_PUBLISHERS = ("google-bert/", "sentence-transformers/")


def is_checkpoint(name: PathLike) -> bool:
    """Whether it names a model in Hugging Face's format, rather than saved vectors."""
    path = Path(name).expanduser()
    if path.exists():
        return (path / CONFIG).is_file() and not (path / native.FILE_NAME).exists()
    return os.fspath(name).startswith(("hf:", *_PUBLISHERS))


def checkpoint_file(name: PathLike, file: str) -> Path | None:
    """It is downloaded once, into Hugging Face's own cache. None if the model has no such file."""
    if (folder := Path(name).expanduser()).exists():
        return folder / file if (folder / file).is_file() else None
    require("huggingface_hub", "contextual")
    import huggingface_hub as hub

    repository = os.fspath(name).removeprefix("hf:")
    try:
        cached = hub.try_to_load_from_cache(repository, file)
        for other in _OF_A_TOKENIZER if cached is None and file == WEIGHTS else ():
            checkpoint_file(name, other)  # An experiment hashes them, and may have no network.
        cached = hub.hf_hub_download(repository, file) if cached is None else cached
        return Path(cached) if isinstance(cached, str) else None
    except hub.errors.RemoteEntryNotFoundError:
        return None
    except NotFoundError:
        raise
    except Exception as error:  # Its HTTP client has errors of its own.
        raise NotFoundError(
            f"Could not download {file} of {repository} ({type(error).__name__}). Check the name "
            "and the network, or give a folder that holds the model."
        ) from error


def deciding_files(name: PathLike) -> list[Path]:
    """The files whose content is that of those vectors or that model."""
    if is_checkpoint(name):
        found = (checkpoint_file(name, file) for file in (CONFIG, WEIGHTS, *_OF_A_TOKENIZER))
        return [file for file in found if file]
    return [locate(name)[0]]
