"""REST, under /api/v1/. One module for each resource; the work is done by the services."""
