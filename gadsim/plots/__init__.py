"""Drawing tables. Nothing here computes a result."""
