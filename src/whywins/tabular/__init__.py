"""Sheets and ARFF files, as users save them."""
