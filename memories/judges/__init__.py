"""Second opinions on a pair of memories whose words settle nothing. Both run in the background."""
