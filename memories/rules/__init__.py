"""What a team shares: its admins' rules, and everyone's notes."""
