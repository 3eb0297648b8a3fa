"""OpenAI's protocol, at /v1: a client's request goes on to the model, with memory added."""
