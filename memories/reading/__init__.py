"""Reading memories: for a model, for the Overview, and as files."""
