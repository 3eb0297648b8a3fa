"""Entry points for django-q2."""

from chat import jobs

SLICE_SECONDS = 30  # then other jobs get a turn


# The runner is imported late: only a worker with work needs scikit-learn, which is slow and large.


def learn() -> None:
    if jobs.any_work():
        from chat.learning import runner

        if not runner.work(SLICE_SECONDS):
            jobs.wake()


def learn_everything() -> None:
    if jobs.any_work():
        from chat.learning import runner

        runner.finish_all()
