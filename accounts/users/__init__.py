"""Signing up, signing in, and looking after an account."""
