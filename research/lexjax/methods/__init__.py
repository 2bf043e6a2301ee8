"""The embedding methods, one to a file."""
