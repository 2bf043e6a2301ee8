"""The catalogue of named corpora and benchmarks, and where each is found."""
