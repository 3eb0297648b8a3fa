"""Forgetting, deleting and muting, and the job that finishes them."""
