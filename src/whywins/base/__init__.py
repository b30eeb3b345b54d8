"""What every other package needs: errors, compiled kernels, and reading and writing files."""
