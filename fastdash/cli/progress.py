"""A progress bar on standard error, for work that turns out to be long."""

from tqdm import tqdm

_LONG = 10_000  # trials, from which a log file gets progress too, and not only a terminal


def progress_bar(trials: int) -> tqdm:
    long = trials >= _LONG
    return tqdm(total=trials, unit=" trials", delay=0 if long else 1, mininterval=0.5, disable=False if long else None)
