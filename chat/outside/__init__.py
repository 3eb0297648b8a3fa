"""The web and tool servers: how they are set up, chosen and reached."""
