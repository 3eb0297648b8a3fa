"""Brings the records of an export into a user's spaces."""
