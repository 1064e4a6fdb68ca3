"""Run a session in your own process. `fastdash serve` shows it on Monitor while it runs."""

import random
import time

from fastdash import Design, Session


def show(x, y):
    """Show the stimulus, and return 1 or 0. This stand-in only guesses."""
    return random.random() < 0.75


with Session(Design.load("csf"), path=time.strftime("fastdash-data/%Y%m%d-%H%M%S.jsonl")) as session:
    while not session.finished:
        trial = session.ask()
        session.tell(show(trial.x, trial.y))

print(session.estimate())
