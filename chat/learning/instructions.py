"""A task that both kinds of language model are set in the same words."""

SITUATIONS = "three everyday requests in which the assistant should take it into account"
LONGEST_SITUATIONS = 60  # tokens
