"""From a path to text: unpacking, decoding and line ends."""

import gzip
import io
import math
import unicodedata
import zlib
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from cgcompile.model import limits
from cgcompile.model.errors import Error, ModelError

_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # in order of preference
_MESSAGE_CHARACTERS = 1000  # a message may list names from the file, which have any length


@dataclass(frozen=True)
class Source:
    """Where input came from, for messages. Line 0 stands for no particular line."""

    label: str
    failure: type[Error] = ModelError

    def error(self, line: int, message: str) -> Error:
        return self.failure(f"{self.place(line)}: {_shortened(message, _MESSAGE_CHARACTERS)}")

    def place(self, line: int) -> str:
        return f"{self.label}:{line}" if line else self.label

    def read(self) -> str:
        """Return the text of the file that `label` names, in NFC and with LF line ends."""
        return self.decode(self.read_bytes())

    def read_bytes(self) -> bytearray:
        """Return the contents of the file, unpacked."""
        try:
            with Path(self.label).open("rb") as file:
                return self._bounded(gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise self.error(0, f"cannot be read: {getattr(error, 'strerror', None) or error}") from None

    def decode(self, data: bytearray) -> str:
        # Models are not prose: judged by how tidy it looks, valid UTF-8 such as a lone symbol loses to its mojibake.
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
        decoded = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        text = "\0" if decoded is None else str(decoded).rstrip("\0\x1a")
        if "\0" in text:
            raise self.error(0, "is not a text file in UTF-8, UTF-16 or Windows-1252; save it as text")
        return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))

    def _bounded(self, file: io.BufferedIOBase) -> bytearray:
        data = bytearray()
        while chunk := file.read(2**20):
            data += chunk
            if len(data) > limits.FILE_BYTES:
                raise self.error(0, f"holds more than the limit of {limits.FILE_BYTES // 2**20} MB")
        return data


def quoted(text: str) -> str:
    """Show a piece of the input in a message, on one short line."""
    return repr(_shortened(text, 80))


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
