"""What is known about a user. Unaware of chats."""

from accounts import moved

moved.install()
