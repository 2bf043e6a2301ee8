"""Word embeddings in JAX: train them fast, and score them all with one harness."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that loading
# vectors or asking for help does not wait for JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
