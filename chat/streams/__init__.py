"""What a streaming reply needs: server-sent events, and database work from async code."""
