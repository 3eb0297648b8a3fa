"""The web process's database backend."""
