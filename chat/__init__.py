"""Everything that reads or writes messages."""
