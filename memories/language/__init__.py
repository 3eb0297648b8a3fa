"""Reads a statement by its words, in English and Chinese: no model, and no database."""
