"""How programs get in: API keys, and what connectors are granted by OAuth."""
