"""Storing, searching and reading chats and their files."""
