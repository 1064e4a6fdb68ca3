"""What the benchmarks share. Import it before NumPy: it holds the numerical libraries to one thread."""

import os
import time
from collections.abc import Callable, Iterable, Sequence

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """The best of several tries, as the least disturbed one."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def table(title: str, rows: Iterable[Sequence[object]], header: str = "Measure | Size | Result | Target") -> None:
    """Markdown, row by row as the results arrive."""
    print(f"\n## {title}\n\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
