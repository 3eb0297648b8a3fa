"""What `memoryhub serve` starts and looks after."""
