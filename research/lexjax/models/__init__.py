"""Flax networks, their vocabularies and their weight files."""
