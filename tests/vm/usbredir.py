"""The device's end of the usbredir protocol, through which QEMU attaches a USB device over a socket.

Only what a high-speed device with control and bulk-in endpoints needs.
"""

import enum
import select
import socket
import struct
from typing import NamedTuple

# The capabilities that QEMU's xHCI controller insists on: the device's version, packet sizes in the
# endpoint table, 64-bit packet ids and 32-bit bulk lengths.
CAPABILITIES = 1 << 1 | 1 << 4 | 1 << 5 | 1 << 6
HIGH_SPEED = 2
CONTROL_PACKET_SIZE = 64
BULK_PACKET_SIZE = 512
TABLE_SIZE = 32  # Entries in the tables of interfaces and endpoints.

HELLO_HEADER = struct.Struct("<III")  # Ids are 32 bits wide until both sides have said hello.
HEADER = struct.Struct("<IIQ")
CONTROL_HEADER = struct.Struct("<4B3H")


class Kind(enum.IntEnum):
    HELLO = 0
    DEVICE_CONNECT = 1
    INTERFACE_INFO = 4
    ENDPOINT_INFO = 5
    SET_CONFIGURATION = 6
    GET_CONFIGURATION = 7
    CONFIGURATION_STATUS = 8
    SET_ALT_SETTING = 9
    GET_ALT_SETTING = 10
    ALT_SETTING_STATUS = 11
    CANCEL = 21
    CONTROL = 100
    BULK = 101


class Status(enum.IntEnum):
    SUCCESS = 0
    CANCELLED = 1
    STALL = 4


class Packet(NamedTuple):
    kind: int
    ident: int
    body: bytes


class Control(NamedTuple):
    """A control transfer's setup stage."""

    endpoint: int
    request: int
    request_type: int
    status: int
    value: int
    interface: int
    length: int

    @classmethod
    def parse(cls, packet: Packet) -> "Control":
        return cls(*CONTROL_HEADER.unpack_from(packet.body))


class Link:
    """A connection to QEMU. Raises ConnectionError once QEMU has gone."""

    def __init__(self, path: str) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(path)
        hello = struct.pack("<64sI", b"webcam", CAPABILITIES)
        self._socket.sendall(HELLO_HEADER.pack(Kind.HELLO, len(hello), 0) + hello)
        _, length, _ = HELLO_HEADER.unpack(self._read(HELLO_HEADER.size))
        self._read(length)

    def plug(self, identity: bytes, interfaces: list[tuple[int, int]], bulk_endpoint: int) -> None:
        """Attaches the device.

        `identity` is its class, subclass, protocol, vendor, product and version, and `interfaces` the class
        and subclass of each. The bulk endpoint belongs to the last interface.
        """
        classes, subclasses = (bytes(column) for column in zip(*interfaces))
        numbers = bytes(range(len(interfaces)))
        self._send(Kind.INTERFACE_INFO, 0,
                   struct.pack("<I32s32s32s32x", len(interfaces), numbers, classes, subclasses))

        control, bulk, unused = 0, 2, 255
        types, owners, sizes = [unused] * TABLE_SIZE, [0] * TABLE_SIZE, [0] * TABLE_SIZE
        first_in = TABLE_SIZE // 2  # The out endpoints come first.
        for slot in (0, first_in):
            types[slot], sizes[slot] = control, CONTROL_PACKET_SIZE
        slot = first_in + (bulk_endpoint & 0x0F)
        types[slot], owners[slot], sizes[slot] = bulk, numbers[-1], BULK_PACKET_SIZE
        self._send(Kind.ENDPOINT_INFO, 0, struct.pack("<32B32x32B32H", *types, *owners, *sizes))

        self._send(Kind.DEVICE_CONNECT, 0, bytes([HIGH_SPEED]) + identity)

    def receive(self, timeout: float | None) -> Packet | None:
        """The next packet, or None if there was none in time."""
        if not select.select([self._socket], [], [], timeout)[0]:
            return None
        kind, length, ident = HEADER.unpack(self._read(HEADER.size))
        return Packet(kind, ident, self._read(length))

    def answer_configuration(self, packet: Packet) -> None:
        self._send(Kind.CONFIGURATION_STATUS, packet.ident, bytes([Status.SUCCESS, 1]))

    def answer_alt_setting(self, packet: Packet) -> None:
        interface = packet.body[0]
        self._send(Kind.ALT_SETTING_STATUS, packet.ident, bytes([Status.SUCCESS, interface, 0]))

    def answer_control(self, packet: Packet, data: bytes | None) -> None:
        """Completes a control transfer. None refuses it."""
        control = Control.parse(packet)
        status = Status.STALL if data is None else Status.SUCCESS
        data = (data or b"")[:control.length]
        is_read = control.request_type & 0x80
        reply = control._replace(status=status, length=len(data) if is_read else control.length)
        self._send(Kind.CONTROL, packet.ident, CONTROL_HEADER.pack(*reply) + data)

    def answer_bulk(self, ident: int, endpoint: int, status: Status, data: bytes = b"") -> None:
        stream = 0
        header = struct.pack("<BBHIH", endpoint, status, len(data) & 0xFFFF, stream, len(data) >> 16)
        self._send(Kind.BULK, ident, header + data)

    def _send(self, kind: Kind, ident: int, body: bytes) -> None:
        self._socket.sendall(HEADER.pack(kind, len(body), ident) + body)

    def _read(self, size: int) -> bytes:
        data = self._socket.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise ConnectionError("QEMU closed the socket")
        return data
