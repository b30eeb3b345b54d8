"""Experiments on a model's claims, and the algorithms derived from them."""
