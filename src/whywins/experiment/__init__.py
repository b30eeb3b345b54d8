"""Plans the missing runs and executes them. The only writer of runs."""
