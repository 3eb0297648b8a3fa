"""What a team shares: rules and notes, written by its admins alone."""
