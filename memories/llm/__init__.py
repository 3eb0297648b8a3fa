"""Clients for chat models and embedders. Free of Django."""
