"""Figures and HTML pages from finished results."""
