"""`Vectors`, their queries and their files."""
