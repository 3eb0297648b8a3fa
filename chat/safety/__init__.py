"""Keeps a small model from calling a thing fine that an allergy, condition or diet rules out."""
