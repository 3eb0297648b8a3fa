"""Carries out what a user asks of memory in a chat."""
