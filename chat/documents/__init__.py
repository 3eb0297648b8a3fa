"""Turns the bytes of documents and pictures into what is stored. It knows nothing of Django."""
