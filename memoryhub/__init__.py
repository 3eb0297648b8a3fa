"""Composition and machine interfaces. Nothing imports this package."""
