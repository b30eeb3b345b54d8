"""The process in which a user's code runs, so that a crash or a hang costs one run and no more."""

import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from whywins.base.cache import cache_folder
from whywins.user_code import tracer
from whywins.user_code.host import Host
from whywins.user_code.protocol import JOURNAL, Reply, kill_tree
from whywins.user_code.solving import Mistake, fault_text

_WATCH_SECONDS = 0.5


def main() -> None:
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a solver prints must not reach our pipe, or the command's JSON
    scratch = Path(sys.argv[1])  # the parent removes it, however this process ends
    threading.Thread(target=_die_with, args=(os.getppid(), scratch), daemon=True).start()
    host = Host(scratch, _trace(scratch))
    while requests.peek(1):
        _serve(host, requests, replies)
    _end(scratch)


def _trace(scratch: Path) -> tracer.Tracer:
    """This process, and every Python process that it starts."""
    startup = scratch / "startup"
    startup.mkdir()
    shutil.copyfile(tracer.__file__, startup / "sitecustomize.py")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(startup), os.environ.get("PYTHONPATH")]))
    os.environ[tracer.JOURNAL_VARIABLE] = str(scratch / JOURNAL)
    os.environ["TMPDIR"] = str(scratch)
    tempfile.tempdir = str(scratch)
    ours = (Path(__file__).parents[1], cache_folder("kernels"))
    own = tracer.Tracer(str(scratch / JOURNAL), tuple(f"{folder}{os.sep}" for folder in ours if folder))
    own.install()
    return own


def _serve(host: Host, requests: BinaryIO, replies: BinaryIO) -> None:
    def reply(kind: Reply, content: object) -> None:
        message = pickle.dumps((kind, content))
        sys.stdout.flush()
        replies.write(message)
        replies.flush()

    job, arguments, keywords = pickle.load(requests)
    try:
        result = job(host, *arguments, **keywords)
        answers = result if isinstance(result, Iterator) else [result]
        for answer in answers:
            reply(Reply.ANSWER, answer)
    except Mistake as mistake:
        reply(Reply.MISTAKE, str(mistake))
    except BaseException as error:
        reply(Reply.FAILURE, fault_text(error))


def _die_with(parent: int, scratch: Path) -> None:
    while os.getppid() == parent:
        time.sleep(_WATCH_SECONDS)
    _end(scratch)


def _end(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    kill_tree(os.getpid())


if __name__ == "__main__":
    main()
