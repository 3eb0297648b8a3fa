"""Text with no break in it, against a tenth of it: python -m benchmarks.long_input

The text is synthetic, 8,000 characters against 800. Times are medians of five, and the script fails
if a ratio is over 12.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import random
import statistics
import string
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from chat import markdown
from chat.privacy.erasing import forgetting
from chat.store import conversations
from chat.store.conversations import Said
from memories.models import CONTENT_LIMIT
from memories.store import saving

LENGTHS = (CONTENT_LIMIT // 10, CONTENT_LIMIT)
ROUNDS = 5
MOST = 12  # times as long, for ten times the text
ALPHABETS = {
    "one letter": "a",
    "random letters": string.ascii_lowercase,
    "digits": string.digits,
    "Chinese": "我在北京养了蜜蜂和猫",
}

Times = dict[tuple[str, int], list[float]]


@contextmanager
def timed(times: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    times.append((time.perf_counter() - start) * 1000)


def measure(length: int, times: Times, draw: random.Random) -> None:
    with timed(times["Render C code that ends in newlines", length]):
        markdown.render("```c\nint main" + "\n" * length + "```")
    for name, alphabet in ALPHABETS.items():
        text = "".join(draw.choices(alphabet, k=length))
        actor = harness.new_user(uuid4().hex)
        conversations.start(actor, messages=[Said("user", text)])
        with timed(times[f"Save {name}", length]):
            memory, _ = saving.save(actor, text)
        with timed(times[f"Forget {name}", length]):
            forgetting.forget(actor, [memory.pk])


def main() -> None:
    times: Times = defaultdict(list)
    draw = random.Random(0)
    with harness.site():
        for length in LENGTHS * ROUNDS:
            measure(length, times, draw)
    rows = []
    too_slow = []
    for name in dict.fromkeys(name for name, _ in times):
        short, long = (statistics.median(times[name, length]) for length in LENGTHS)
        rows.append([name, f"{short:.0f} ms", f"{long:.0f} ms", f"{long / short:.1f}"])
        if long > MOST * short:
            too_slow.append(name)
    harness.print_table(["", *(f"{length:,} characters" for length in LENGTHS), "Ratio"], rows)
    if too_slow:
        raise SystemExit(f"These grow faster than their input: {', '.join(too_slow)}.")


if __name__ == "__main__":
    main()
