"""Where per-image work runs: here, or on the Dask scheduler that `CAPTIONIST_DASK` names.

That is an environment variable and not a param, since it changes no result.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from captionist.compute.threads import CORES
from captionist.errors import CaptionistError

VARIABLE = "CAPTIONIST_DASK"
PATIENCE = 60  # Seconds that a scheduler may be without workers.


@dataclass(frozen=True)
class Executor:
    call: Callable[..., bytes]  # call(function, *arguments) waits for the result.
    threads: int  # How many threads must call at once to keep all workers busy.
    remote: bool


LOCAL = Executor(lambda function, *arguments: function(*arguments), CORES, remote=False)


@contextmanager
def executor() -> Iterator[Executor]:
    address = os.environ.get(VARIABLE)
    if not address:
        yield LOCAL
        return
    try:
        import distributed
    except ImportError as error:
        raise CaptionistError(f"{VARIABLE} is set, and needs `pip install 'dask[distributed]'`.") from error

    def call(function: Callable[..., bytes], *arguments: Any) -> bytes:
        future = client.submit(function, *arguments, pure=False)
        while True:
            try:
                return bytes(future.result(PATIENCE))
            except TimeoutError:
                client.wait_for_workers(1, PATIENCE)

    try:
        with distributed.Client(address, timeout=10) as client:
            client.wait_for_workers(1, PATIENCE)
            yield Executor(call, 2 * sum(client.nthreads().values()), remote=True)
    except (OSError, ImportError, distributed.KilledWorker, distributed.CancelledError) as error:
        raise CaptionistError(
            f"The work on Dask at {address} failed: {error}. Workers must start in a copy of this project, "
            f"with its environment. Unset {VARIABLE} to work here; finished images are kept."
        ) from error
