"""Learns with no language model, from the user's own sentences."""
