"""Composition and machine interfaces. Nothing imports this package."""

from accounts import moved

moved.install()
