"""Learns with the built-in model, by one small question at a time."""
