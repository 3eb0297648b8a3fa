"""Entry points for django-q2."""

from chat import jobs

SLICE_SECONDS = 30  # then other jobs get a turn


def learn() -> None:
    # Imported here: only a worker needs scikit-learn, which is slow to load and large.
    from chat.learning import runner

    if not runner.work(SLICE_SECONDS):
        jobs.wake()


def learn_everything() -> None:
    from chat.learning import runner

    runner.finish_all()
