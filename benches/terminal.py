"""Runs a program in a pseudo-terminal, for the benchmarks and the screenshots. Linux only."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from pathlib import Path

# What a terminal with a dark background says when it is asked about itself.
ANSWERS = {
    b"\x1b]10;?": b"\x1b]10;rgb:ee/ee/ee\x07",
    b"\x1b]11;?": b"\x1b]11;rgb:11/11/11\x07",
    b"\x1b[?u": b"\x1b[?0u",
    b"\x1b[6n": b"\x1b[1;1R",
    b"\x1b[c": b"\x1b[?62c",
}
CONTROL_SEQUENCE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal:
    def __init__(self, command: list[str], folder: Path, variables: dict[str, str], size: tuple[int, int]) -> None:
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", "COLORTERM": "truecolor", **variables}
        self.output = bytearray()
        self.started = time.perf_counter()
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            set_size(0, size)
            os.chdir(folder)
            os.execvpe(command[0], command, environment)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        os.kill(self.pid, signal.SIGTERM)
        os.close(self.fd)
        os.waitpid(self.pid, 0)

    def read(self, timeout: float) -> bytes:
        """What the program writes next, or nothing if it stays silent for so many seconds."""
        if not select.select([self.fd], [], [], timeout)[0]:
            return b""
        chunk = os.read(self.fd, 1 << 20)
        self.output += chunk
        for _, answer in sorted((chunk.find(asked), answer) for asked, answer in ANSWERS.items() if asked in chunk):
            os.write(self.fd, answer)
        return chunk

    def settle(self, quiet: float) -> float:
        """Reads until the program has been silent for so long. Returns when it last drew something."""
        last = time.perf_counter()
        while chunk := self.read(quiet):
            # A frame in which nothing has changed is only control sequences.
            if CONTROL_SEQUENCE.sub(b"", chunk):
                last = time.perf_counter()
        return last

    def wait_for(self, text: bytes, start: int = 0) -> float:
        while text not in self.output[start:]:
            if not self.read(30):
                raise TimeoutError(f"{text!r} never appeared")
        return time.perf_counter()

    def press(self, keys: str) -> float:
        pressed = time.perf_counter()
        os.write(self.fd, keys.encode())
        return pressed

    def cpu_ticks(self) -> int:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))

    def wait_until_idle(self) -> None:
        before = -1
        while before != (before := self.cpu_ticks()):
            self.settle(0.4)

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def set_size(fd: int, size: tuple[int, int]) -> None:
    columns, rows = size
    fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
