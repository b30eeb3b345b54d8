"""The process in which a user's code runs, so that a crash or a hang costs one run and no more."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from whywins.base.files import cache_folder
from whywins.problem.run import Run
from whywins.user_code.clock import kill_tree
from whywins.user_code.host import Host
from whywins.user_code.observer import Observer
from whywins.user_code.protocol import ANSWER, FAILURE, JOURNAL, MISTAKE, RUN, packed
from whywins.user_code.solving import Mistake, fault_text

_WATCH_SECONDS = 0.5


def main() -> None:
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a solver prints must not reach our pipe, or the command's JSON
    scratch = Path(sys.argv[1])  # the parent removes it, however this process ends
    os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    threading.Thread(target=_die_with, args=(int(sys.argv[2]), scratch), daemon=True).start()
    ours = (scratch, Path(__file__).parents[1], cache_folder("kernels"))
    observer = Observer(scratch / JOURNAL, [f"{folder}{os.sep}" for folder in ours if folder])
    host = Host(scratch, observer)
    sys.addaudithook(observer.hear)
    while requests.peek(1):
        _serve(host, requests, replies)
        host.tidy()
    _end(scratch)


def _serve(host: Host, requests: BinaryIO, replies: BinaryIO) -> None:
    def reply(kind: int, content: object) -> None:
        message = pickle.dumps((kind, content))
        with suppress(ValueError):  # a solver has closed it
            sys.stdout.flush()
        replies.write(message)
        replies.flush()

    try:
        job, arguments, keywords = pickle.load(requests)
        result = job(host, *arguments, **keywords)
        for answer in result if isinstance(result, Iterator) else [result]:
            if isinstance(answer, Run):
                reply(RUN, packed(answer))
            else:
                reply(ANSWER, answer)
    except Mistake as mistake:
        reply(MISTAKE, str(mistake))
    except BaseException as error:
        reply(FAILURE, fault_text(error))


def _die_with(parent: int, scratch: Path) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while True:
            with suppress(OSError, MemoryError):  # a solver may have used up the files, or the memory
                if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                    break
            time.sleep(_WATCH_SECONDS)
    _end(scratch)


def _end(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    kill_tree(os.getpid())


if __name__ == "__main__":
    main()
