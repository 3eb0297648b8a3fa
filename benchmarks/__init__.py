"""Measurements of the product, through its own code. See docs/benchmarks.md."""
