"""Per-instance algorithm selectors and their one evaluation."""
