"""How much one file may ask of the site."""

SIZE = 25_000_000  # bytes
UNPACKED = 200_000_000  # bytes
PAGES = 2000
CHARACTERS = 2_000_000
PIXELS = 120_000_000
TILES = 20  # of one picture
SECONDS = 60
MEMORY = 2_000_000_000  # bytes of address space, for the process that reads it


class Unreadable(Exception):
    """A file cannot be read. `chat.models.files` has the words for each `problem`."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem
