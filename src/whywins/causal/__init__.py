"""Causal models of dominance. Nothing here knows about bin packing."""
