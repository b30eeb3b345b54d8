"""The one SQLite file of instances, algorithms and runs."""
