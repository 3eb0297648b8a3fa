"""One search engine for memories, messages and summaries."""
