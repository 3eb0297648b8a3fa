"""Coding agents and other apps that keep their own history: what is theirs, and what the user's."""
