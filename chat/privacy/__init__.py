"""Forgetting, deleting and muting, and keeping content to local models."""
