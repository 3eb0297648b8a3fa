"""The tasks that both kinds of language model are set in the same words."""

SITUATIONS = "three everyday requests in which the assistant should take it into account"
LONGEST_SITUATIONS = 60  # tokens
JOINING = (
    "Join these notes about one person or project into one short sentence in their language. "
    "Keep every fact, name and number, and add nothing."
)
