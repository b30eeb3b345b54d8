"""Users' own solvers: Python callables and external programs."""
