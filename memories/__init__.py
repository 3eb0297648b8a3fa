"""What is known about a user. Unaware of chats."""
