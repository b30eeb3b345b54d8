"""Algorithms that pack an instance."""
