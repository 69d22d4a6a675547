"""The resident worker. Each byte of its input says that a call is in its mailbox, and it ends when that closes."""

import os
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import CancelledError, FootworkError
from .mailbox import Mailbox
from .starting import take_pipes


def _listen(bell: BinaryIO, calls: threading.Semaphore, mailbox: Mailbox) -> None:
    try:
        while bell.read(1):
            calls.release()
        mailbox.remove()
    finally:
        os._exit(0)


def _call(mailbox: Mailbox) -> Any:
    def report(share: float) -> None:
        if mailbox.is_cancelled:
            raise CancelledError
        mailbox.progress = share

    from .keeping import forget  # late, so that a missing package is reported

    dead, function, arguments = mailbox.take("call")
    forget(dead)
    report(0.0)
    return function(*arguments, report)


def _answer(mailbox: Mailbox) -> None:
    try:
        mailbox.put("answer", (_call(mailbox), None))
    except (FootworkError, CancelledError) as error:
        mailbox.put("answer", (None, error))
    except Exception:
        mailbox.put("answer", (None, RuntimeError(f"In the worker:\n{traceback.format_exc()}")))


def main() -> None:
    bell, _ = take_pipes()
    os.chdir(tempfile.gettempdir())  # Windows could not remove the extension's folder otherwise
    mailbox = Mailbox(Path(sys.argv[1]))
    calls = threading.Semaphore(0)
    threading.Thread(target=_listen, args=(bell, calls, mailbox), daemon=True).start()
    while calls.acquire():
        _answer(mailbox)


if __name__ == "__main__":
    main()
