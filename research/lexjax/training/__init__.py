"""The one training loop, and the sampling and sparse updates that methods share."""
