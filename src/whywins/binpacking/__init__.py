"""The problem: instances, packings, bounds, generators and instance indicators."""
