"""A USB Video Class camera that plays a clip in a loop to a QEMU guest's own uvcvideo driver.

Starting it plugs the camera in, and ending it pulls the cable. It has one size, the clip's, and no
controls. If it encodes a Y4M clip as MJPEG, it offers YUYV too, at a fifth of the rate, as real ones do.
"""

import argparse
import struct
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple

import mjpeg
import usbredir
import y4m
from usbredir import Control, Kind, Link, Status

# Descriptor types.
DEVICE, CONFIGURATION, INTERFACE, ENDPOINT, ASSOCIATION, CLASS_SPECIFIC = 1, 2, 4, 5, 11, 0x24
# The video class and its subclasses.
VIDEO, VIDEO_CONTROL, VIDEO_STREAMING, VIDEO_COLLECTION = 14, 1, 2, 3
# Request types, and the requests' arguments.
STANDARD_READ, CLASS_READ, CLASS_WRITE = 0x80, 0xA1, 0x21
GET_DESCRIPTOR, COMMIT_CONTROL = 6, 0x200
# Flags in a payload's header, whose lowest bit toggles with each frame.
END_OF_FRAME, END_OF_HEADER = 0x02, 0x80

DEVICE_CLASS = (0xEF, 2, 1)  # Its functions are described by interface associations.
PRODUCT = (0x1209, 0x0001, 0x0100)  # The pid.codes test id, version 1.0.
CONTROL_INTERFACE, STREAMING_INTERFACE = 0, 1
CAMERA_TERMINAL, OUTPUT_TERMINAL = 1, 2
VIDEO_ENDPOINT = 0x81
PAYLOAD_SIZE, PAYLOAD_HEADER_SIZE = 16384, 2
GUID_TAIL = bytes.fromhex("00001000800000aa00389b71")
# Each format's four letters, and its bits a pixel.
FORMATS = {"nv12": (b"NV12", 12), "yuyv": (b"YUY2", 16), "mjpeg": (b"MJPG", 16)}
MATRICES = {"bt709": 1, "bt601": 4}
RESTARTS_TO_RECOVER = 3


class Mode(NamedTuple):
    layout: str
    frames: list[bytes]
    fps: float

    def interval(self) -> int:
        """In units of 100 ns."""
        return round(10**7 / self.fps)

    def largest_frame(self) -> int:
        return max(map(len, self.frames)) + (PAYLOAD_SIZE if self.layout == "mjpeg" else 0)


def descriptor(kind: int, layout: str, *fields: int | bytes) -> bytes:
    data = struct.pack("<" + layout, *fields)
    return bytes([len(data) + 2, kind]) + data


def control_interface() -> bytes:
    header, input_terminal, output_terminal = 1, 2, 3  # Descriptor subtypes.
    camera, stream, version, clock = 0x201, 0x101, 0x100, 48_000_000
    terminals = (
        # The camera's three bytes of control flags are all clear.
        descriptor(CLASS_SPECIFIC, "BBH8xB3x", input_terminal, CAMERA_TERMINAL, camera, 3)
        + descriptor(CLASS_SPECIFIC, "BBHxBx", output_terminal, OUTPUT_TERMINAL, stream, CAMERA_TERMINAL))
    total = 13 + len(terminals)
    return (descriptor(INTERFACE, "BxBBB2x", CONTROL_INTERFACE, 0, VIDEO, VIDEO_CONTROL)
            + descriptor(CLASS_SPECIFIC, "BHHIBB", header, version, total, clock, 1, STREAMING_INTERFACE)
            + terminals)


def format_descriptors(number: int, width: int, height: int, mode: Mode, matrix: str) -> bytes:
    uncompressed_format, mjpeg_format, color_matching = 4, 6, 13  # Subtypes. That of a frame is one more.
    bt709 = 1
    fourcc, bits_per_pixel = FORMATS[mode.layout]
    if mode.layout == "mjpeg":
        kind = mjpeg_format
        head = descriptor(CLASS_SPECIFIC, "BBBxB4x", kind, number, 1, 1)
    else:
        kind = uncompressed_format
        head = descriptor(CLASS_SPECIFIC, "BBB16sBB4x", kind, number, 1, fourcc + GUID_TAIL,
                          bits_per_pixel, 1)
    size, interval = mode.largest_frame(), mode.interval()
    bit_rate = min(size * 8 * 10**7 // interval, 2**32 - 1)
    return (head
            + descriptor(CLASS_SPECIFIC, "BBxHHIIIIBI", kind + 1, 1, width, height,
                         bit_rate, bit_rate, size, interval, 1, interval)
            + descriptor(CLASS_SPECIFIC, "4B", color_matching, bt709, bt709, MATRICES[matrix]))


def streaming_interface(width: int, height: int, modes: list[Mode], matrix: str) -> bytes:
    header, bulk = 1, 2
    formats = b"".join(format_descriptors(number, width, height, mode, matrix)
                       for number, mode in enumerate(modes, 1))
    total = 13 + len(modes) + len(formats)
    return (descriptor(INTERFACE, "BxBBB2x", STREAMING_INTERFACE, 1, VIDEO, VIDEO_STREAMING)
            + descriptor(CLASS_SPECIFIC, f"BBHBxB3xB{len(modes)}x", header, len(modes), total, VIDEO_ENDPOINT,
                         OUTPUT_TERMINAL, 1)
            + formats
            + descriptor(ENDPOINT, "BBHx", VIDEO_ENDPOINT, bulk, usbredir.BULK_PACKET_SIZE))


def standard_descriptors(interfaces: bytes) -> dict[int, bytes]:
    usb_2, bus_powered, current = 0x200, 0x80, 50
    function = descriptor(ASSOCIATION, "4B2x", CONTROL_INTERFACE, 2, VIDEO, VIDEO_COLLECTION) + interfaces
    total = 9 + len(function)
    return {
        DEVICE: descriptor(DEVICE, "H4B3H3xB", usb_2, *DEVICE_CLASS, usbredir.CONTROL_PACKET_SIZE,
                           *PRODUCT, 1),
        CONFIGURATION: descriptor(CONFIGURATION, "HBBxBB", total, 2, 1, bus_powered, current) + function,
    }


class Stream:
    """Cuts frames into payloads, and says when the next is due. A slow reader slows the clip."""

    def __init__(self, mode: Mode, stall_after: int | None) -> None:
        self._left = stall_after
        self._restarts = 0
        self.rewind(mode)

    def rewind(self, mode: Mode) -> None:
        self._frames = mode.frames
        self._period = 1 / mode.fps
        if self._left == 0:
            self._restarts += 1
            if self._restarts == RESTARTS_TO_RECOVER:
                self._left = None
        self._count = 0
        self._offset = 0
        self._due = time.monotonic()

    def seconds_to_wait(self) -> float | None:
        if self._left == 0:
            return None
        return max(0.0, self._due - time.monotonic())

    def next_payload(self) -> bytes:
        frame = self._frames[self._count % len(self._frames)]
        data = frame[self._offset:self._offset + PAYLOAD_SIZE - PAYLOAD_HEADER_SIZE]
        flags = END_OF_HEADER | self._count % 2
        self._offset += len(data)
        if self._offset == len(frame):
            flags |= END_OF_FRAME
            self._count += 1
            if self._left:
                self._left -= 1
            self._offset = 0
            self._due = max(self._due + self._period, time.monotonic())
        return bytes([PAYLOAD_HEADER_SIZE, flags]) + data


class Webcam:
    def __init__(self, width: int, height: int, modes: list[Mode], matrix: str,
                 stall_after: int | None) -> None:
        self._modes = modes
        self._number = 1  # Of the mode that the guest asked for last.
        self._stream = Stream(modes[0], stall_after)
        self._descriptors = standard_descriptors(
            control_interface() + streaming_interface(width, height, modes, matrix))

    def serve(self, link: Link) -> None:
        link.plug(struct.pack("<3B3H", *DEVICE_CLASS, *PRODUCT),
                  [(VIDEO, VIDEO_CONTROL), (VIDEO, VIDEO_STREAMING)], VIDEO_ENDPOINT)
        reads: deque[int] = deque()  # The guest's unanswered bulk transfers.
        while True:
            packet = link.receive(self._stream.seconds_to_wait() if reads else None)
            if packet is None:
                link.answer_bulk(reads.popleft(), VIDEO_ENDPOINT, Status.SUCCESS, self._stream.next_payload())
            elif packet.kind == Kind.BULK:
                reads.append(packet.ident)
            elif packet.kind == Kind.CANCEL and packet.ident in reads:
                reads.remove(packet.ident)
                link.answer_bulk(packet.ident, VIDEO_ENDPOINT, Status.CANCELLED)
            elif packet.kind == Kind.CONTROL:
                link.answer_control(packet, self._control(Control.parse(packet), packet.body))
            elif packet.kind in (Kind.SET_CONFIGURATION, Kind.GET_CONFIGURATION):
                link.answer_configuration(packet)
            elif packet.kind in (Kind.SET_ALT_SETTING, Kind.GET_ALT_SETTING):
                link.answer_alt_setting(packet)

    def _control(self, control: Control, body: bytes) -> bytes | None:
        if control.request_type == STANDARD_READ:
            if control.request == GET_DESCRIPTOR:
                return self._descriptors.get(control.value >> 8)
            return bytes(2)  # The device's status.
        if control.interface != STREAMING_INTERFACE:
            return None if control.request_type == CLASS_READ else b""
        if control.request_type == CLASS_READ:
            # Within a mode, the current, default, least and greatest parameters are all the same.
            mode = self._modes[self._number - 1]
            return struct.pack("<2xBBI10xII", self._number, 1, mode.interval(), mode.largest_frame(),
                               PAYLOAD_SIZE)
        if control.request_type == CLASS_WRITE:
            self._number = body[usbredir.CONTROL_HEADER.size + 2]
            if control.value == COMMIT_CONTROL:
                self._stream.rewind(self._modes[self._number - 1])
        return b""


def load(path: Path, layout: str, fps: float) -> tuple[int, int, list[Mode]]:
    if path.suffix == ".mjpeg":
        width, height, frames = mjpeg.read(path)
        return width, height, [Mode("mjpeg", frames, fps)]
    clip = y4m.read(path)
    frames = [frame.nv12() if layout == "nv12" else frame.yuyv(clip.width) for frame in clip.frames]
    if layout == "mjpeg":
        return clip.width, clip.height, [Mode(layout, mjpeg.encode(clip), fps), Mode("yuyv", frames, fps / 5)]
    return clip.width, clip.height, [Mode(layout, frames, fps)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("socket", help="the socket of QEMU's usb-redir device")
    parser.add_argument("clip", type=Path, help="a Y4M file, or an .mjpeg stream, which is sent as it is")
    parser.add_argument("--fps", type=float, default=10)
    parser.add_argument("--matrix", choices=MATRICES, default="bt601", help="the one the camera declares")
    parser.add_argument("--format", choices=FORMATS, default="nv12")
    parser.add_argument("--stall-after", type=int, metavar="FRAMES",
                        help=f"then stay silent until restarted {RESTARTS_TO_RECOVER} times")
    parser.add_argument("--damage-every", type=int, metavar="FRAMES", help="for MJPEG")
    parser.add_argument("--save", type=Path, help="a file for the frames that it sends")
    args = parser.parse_args()
    width, height, modes = load(args.clip, args.format, args.fps)
    if args.damage_every:
        modes[0] = modes[0]._replace(frames=mjpeg.damage(modes[0].frames, args.damage_every))
    if args.save:
        args.save.write_bytes(b"".join(modes[0].frames))
    webcam = Webcam(width, height, modes, args.matrix, args.stall_after)
    try:
        webcam.serve(Link(args.socket))
    except ConnectionError as error:
        raise SystemExit(f"webcam: {error}")


if __name__ == "__main__":
    main()
