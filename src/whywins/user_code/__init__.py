"""Loading, versioning, trusting and isolating users' problems, solvers and programs."""
