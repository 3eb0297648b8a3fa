"""Answering a message: the turn, the reply's writer, and relayed chats."""
