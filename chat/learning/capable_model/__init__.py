"""Learns with a connected model, which reads much at once and answers in JSON."""
