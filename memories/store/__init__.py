"""Writing memories, and what becomes of them."""
