"""Results from elsewhere, read into a results table."""
