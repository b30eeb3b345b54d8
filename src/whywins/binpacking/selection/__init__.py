"""Selectors that read the items of an instance."""
