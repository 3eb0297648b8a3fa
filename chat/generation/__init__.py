"""Answering a message: the turn, the reply's writer, its tools, and relayed chats."""
