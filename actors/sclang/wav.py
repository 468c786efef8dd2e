"""Keeping the header of a growing WAV file true. scsynth writes the sizes only when it closes one."""

import os
import struct
from pathlib import Path

LARGEST_SIZE = 0xFFFFFFFF


def chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content


def seal(path: Path) -> int:
    """Writes the present length into the header, and returns the number of frames."""
    with path.open("r+b") as file:
        head, position, form = file.read(512), 12, b""
        while head[position : position + 4] != b"data":
            name, size = struct.unpack_from("<4sI", head, position)
            if name == b"fmt ":
                form = head[position + 8 : position + 8 + size]
            position += 8 + size
        frame_bytes = struct.unpack_from("<H", form, 12)[0]
        frames = (os.fstat(file.fileno()).st_size - position - 8) // frame_bytes
        data_size = frames * frame_bytes
        sizes = (position + data_size, data_size)
        kind, chunks = (
            b"RIFF",
            chunk(b"fmt ", form) + chunk(b"fact", struct.pack("<I", frames & LARGEST_SIZE)),
        )
        if sizes[0] > LARGEST_SIZE:
            # The room comes from the chunk of peaks, which is not kept up to date anyway.
            chunks = chunk(b"ds64", struct.pack("<QQQI", *sizes, frames, 0)) + chunk(b"fmt ", form)
            kind, sizes = b"RF64", (LARGEST_SIZE, LARGEST_SIZE)
        if spare := position - 12 - len(chunks):
            chunks += chunk(b"JUNK", bytes(spare - 8))
        file.seek(0)
        file.write(
            struct.pack("<4sI4s", kind, sizes[0], b"WAVE") + chunks + struct.pack("<4sI", b"data", sizes[1])
        )
        return int(frames)
