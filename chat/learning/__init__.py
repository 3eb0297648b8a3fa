"""What is derived from chats in the background: memories, summaries and insights."""
