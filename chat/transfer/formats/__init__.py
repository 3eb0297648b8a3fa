"""Reads the files that users bring, one module for each format. Nothing here stores anything."""
