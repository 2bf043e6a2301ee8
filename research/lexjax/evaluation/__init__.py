"""The harness that scores any `Vectors`, whatever made them."""
