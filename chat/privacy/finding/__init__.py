"""Finds the texts that state a fact, or are tied to it by record. It changes nothing."""
