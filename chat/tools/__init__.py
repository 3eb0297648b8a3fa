"""The tools that a model is offered. To add one, put a file here with a subclass of `Tool`."""
