"""Writes small spectra in the formats of instruments, each by the format's own layout."""

import struct
from pathlib import Path

import numpy as np

AXIS = np.arange(1800.0, 1600, -4)


def band(axis=AXIS, height=1.0):
    return 0.1 + height * np.exp(-(((np.asarray(axis) - 1700) / 30) ** 2))


def write(path, content):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def text(path, axis=AXIS, values=None, header=""):
    values = band(axis) if values is None else values
    return write(path, header + "".join(f"{x},{y}\n" for x, y in zip(axis, values, strict=True)))


def jcamp(path, axis=AXIS, values=None, x="1/CM", y="ABSORBANCE"):
    values = band(axis) if values is None else values
    head = f"##TITLE=a\n##XUNITS={x}\n##YUNITS={y}\n##NPOINTS={len(axis)}\n##XYPOINTS=(XY..XY)\n"
    return write(path, text(path, axis, values, head).read_text() + "##END=\n")


def opus(path, *results, axis=AXIS):
    """A single channel, and then each absorbance of `results`."""
    blocks = []
    for kind, values in [(1, np.full(len(axis), 7)), *((4, result) for result in results)]:
        values = np.asarray(values, "<f4")
        amounts = {"FXV": axis[0], "LXV": axis[-1], "CSF": 1}
        amounts |= {"MNY": values.min(), "MXY": values.max()}
        status = b"".join(struct.pack("<4s2hd", k.encode(), 1, 4, v) for k, v in amounts.items())
        status += struct.pack("<4s2hi", b"NPT", 0, 2, len(axis))
        status += struct.pack("<4s2h4s", b"DXU", 3, 2, b"WN") + b"END" + bytes(5)
        code = 3 | (1 if kind == 1 else 3) << 2 | kind << 10
        blocks += [(code | 1 << 4, status), (code, values.tobytes())]
    start, directory = 24 + 12 * 10, struct.pack("<3i", 13 << 10, 30, 24)
    for code, content in blocks:
        directory += struct.pack("<3i", code, len(content) // 4, start)
        start += len(content)
    head = b"\n\n\xfe\xfe" + struct.pack("<d3i", 920622, 24, 10, len(blocks) + 1)
    return write(path, head + directory.ljust(120, b"\0") + b"".join(b for _, b in blocks))


def spc(path, values, axis=AXIS):
    """Whole numbers that the main header's exponent scales."""
    exponent = 3
    head = struct.pack("<3Bbi2di2B", 0, 0x4B, 0, exponent, len(axis), *axis[[0, -1]], 1, 1, 2)
    data = np.round(values * 2 ** (32 - exponent)).astype("<i4").tobytes()
    return write(path, head.ljust(512 + 32, b"\0") + data)


def omnic(path, values, axis=AXIS):
    keys = b"".join(struct.pack("<H2I6x", *key) for key in [(2, 400, 300), (3, 700, 4 * len(axis))])
    header = struct.pack("<4x3I2f", len(axis), 1, 17, axis[0], axis[-1])
    start = (b"Spectral Data File".ljust(304, b"\0") + keys).ljust(400, b"\0")
    return write(path, start + header.ljust(300, b"\0") + np.asarray(values, "<f4").tobytes())


def renishaw(path, values, axis=AXIS):
    def block(name, content):
        return struct.pack("<4siq", name, 0, 16 + len(content)) + content

    rows = np.array(values, "<f4", ndmin=2)
    counts = struct.pack("<44xi2q3i", len(axis), len(rows), len(rows), 1, 1, len(axis))
    header = (counts.ljust(136, b"\0") + struct.pack("<if", 6, 18797)).ljust(496, b"\0")
    shifts = struct.pack("<2i", 1, 1) + np.asarray(axis, "<f4").tobytes()
    return write(
        path, block(b"WDF1", header) + block(b"DATA", rows.tobytes()) + block(b"XLST", shifts)
    )
