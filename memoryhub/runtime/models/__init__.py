"""Downloads, converts and serves the built-in models."""
