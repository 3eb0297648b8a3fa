"""What one user may take of the site: tokens, storage, requests and connections."""
