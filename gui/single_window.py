"""One window for each data folder. A later launch hands its files to that window, however busy it is."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QTimer
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from engine.core.folders import home, private_home

# Explorer starts a program for each chosen file. They must come as one drop, or a table is scored without its sheet.
GATHERING_MILLISECONDS = 400
_TRIES = 60


class SingleWindow(QLocalServer):
    def __init__(self) -> None:
        super().__init__()
        self.take: Callable[[list[Path]], None] = lambda paths: None
        self._channel = "urocall-" + hashlib.sha256(os.fsencode(os.path.normcase(home().resolve()))).hexdigest()[:16]
        self._lock = QLockFile(str(home() / "window.lock"))
        self._gathered: list[Path] = []
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._deliver)
        self.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self.newConnection.connect(self._connected)

    def claim(self) -> bool:
        """False if another copy has the window."""
        with suppress(OSError):
            private_home()
        if self._lock.tryLock(0):
            self.listen(self._channel)
            return True
        return self._lock.error() != QLockFile.LockError.LockFailedError  # a read-only folder must not stop scoring

    def claim_or_hand_over(self, files: Sequence[Path]) -> bool:
        """True if the window is this copy's to open. It is, too, if the other quits before it takes the files."""
        for _ in range(_TRIES):  # after which the other cannot be reached, and a second window beats none
            if self.claim():
                break
            if self._hand_over(files):
                return False
            time.sleep(0.05)
        return True

    def _hand_over(self, files: Sequence[Path]) -> bool:
        socket = QLocalSocket()
        socket.connectToServer(self._channel)
        if not socket.waitForConnected(1000):
            return False
        socket.write(json.dumps([str(path.absolute()) for path in files]).encode() + b"\n")
        return socket.waitForReadyRead(-1)

    def _connected(self) -> None:
        while socket := self.nextPendingConnection():
            socket.readyRead.connect(partial(self._receive, socket))
            socket.disconnected.connect(socket.deleteLater)
            self._receive(socket)

    def _receive(self, socket: QLocalSocket) -> None:
        if socket.canReadLine():
            self.gather([Path(name) for name in json.loads(bytes(socket.readLine().data()))])
            socket.write(b"taken")

    def gather(self, files: Sequence[Path]) -> None:
        self._gathered += files
        self._pause.start(GATHERING_MILLISECONDS if len(files) == 1 else 0)

    def _deliver(self) -> None:
        files, self._gathered = self._gathered, []
        self.take(files)

    def release(self) -> None:
        self.close()
        self._lock.unlock()
