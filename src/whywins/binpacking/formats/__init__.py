"""Instance files, told apart by their content."""
