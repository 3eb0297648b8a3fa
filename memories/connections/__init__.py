"""The chat models that a site offers, and which of them may be used for what."""
