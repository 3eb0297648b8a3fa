"""Importing other products' exports, and exporting MemoryHub's own."""
