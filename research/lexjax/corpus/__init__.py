"""From files or tokens to a `Corpus` of memory-mapped word ids."""
