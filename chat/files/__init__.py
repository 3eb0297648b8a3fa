"""Uploading, reading, attaching and deleting files."""
