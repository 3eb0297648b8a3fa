"""Starts the site's processes, and starts them again when they die."""
