"""Runs a kernel's NIR for some of a launch's work-groups, and counts the warps that enter each block.

All work-items go through the control flow together, each block with those that reach it, so barriers hold by
themselves. Memory has one array for each address space.
"""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

import alu
import nir
from alu import Array
from cache import Failure
from host import Launch
from listings import number

WARP = 16
MAX_ROUNDS = 1 << 20  # Of one loop. More would mean that the emulation has gone wrong.
ACCESS = re.compile(r"@(load_|store_)?(global|shared|scratch|ubo)(_constant|_atomic|_atomic_swap)?")
ATOMICS: dict[str, alu.Operation] = {
    "iadd": lambda a, b: a + b, "imin": min, "umin": min, "imax": max, "umax": max,
    "iand": lambda a, b: a & b, "ior": lambda a, b: a | b, "ixor": lambda a, b: a ^ b,
    "xchg": lambda a, b: b, "cmpxchg": lambda a, expected, b: b if a == expected else a,
}


class Memory:
    def __init__(self, data: bytes | bytearray) -> None:
        self.bytes = np.frombuffer(bytearray(data) + bytes(8), np.uint8)
        self.stored = np.zeros(len(self.bytes), bool)

    def words(self, bits: int) -> Array:
        """A view in which a word starts at every byte."""
        return np.ndarray(len(self.bytes) - 7, alu.unsigned(bits), self.bytes.data, strides=(1,))

    def places(self, address: Array, bits: int, components: int) -> Array:
        return np.clip(address + np.arange(components)[:, None] * (bits // 8), 0, len(self.bytes) - 8)


class Emulator:
    def __init__(self, listing: str, launch: Launch, groups: Array, buffers: dict[str, bytes]) -> None:
        size = launch.group[0] * launch.group[1]
        self.warps_a_group = -(-size // WARP)
        self.group, item = np.divmod(np.arange(len(groups) * size), size)
        self.warp = self.group * self.warps_a_group + item // WARP
        self.came_from = np.zeros(len(item), int)
        self.warps: dict[int, Array] = {}  # How often each warp has entered each block.
        self.lanes: Counter[int] = Counter()

        def spread(index: Array, width: int) -> Array:
            return np.array([index % width, index // width, 0 * index], np.uint32)

        local_id = spread(item, launch.group[0])
        group_id = spread(groups[self.group], launch.groups[0])
        group_size = np.array([*launch.group, 1], np.uint32)
        self.ids = {
            "@load_local_invocation_id": local_id,
            "@load_workgroup_id": group_id,
            "@load_global_invocation_id": group_id * group_size[:, None] + local_id,
        }
        self.addresses: dict[str, int] = {}
        local_size = self.bind(listing, launch, buffers)
        private_size = number(r"\nscratch: (\d+)", listing)
        self.memory["shared"] = Memory(bytes(local_size * len(groups)))
        self.memory["scratch"] = Memory(bytes(private_size * len(item)))
        # Of Panfrost's own uniforms, rusticl leaves a kernel only the size of its group.
        self.memory["ubo1"] = Memory(group_size.tobytes())
        self.origins = {"shared": self.group * local_size, "scratch": np.arange(len(item)) * private_size}

        self.nodes = nir.parse(listing)
        self.prepare(len(item))

    def bind(self, listing: str, launch: Launch, buffers: dict[str, bytes]) -> int:
        """Lays out the arguments and global memory. Returns the bytes of local memory that a group has."""
        heap = bytearray()
        local_size = number(r"\nshared_size: (\d+)", listing)

        def pointer(name: str, data: bytes) -> bytes:
            if name not in self.addresses:
                heap.extend(bytes(8192 - len(heap) % 4096))
                self.addresses[name] = len(heap)
                heap.extend(data)
            return self.addresses[name].to_bytes(8, "little")

        uniforms = bytearray(number(r"\nuniforms: (\d+)", listing))
        for name, index, offset in re.findall(r"(?m)^decl_var uniform .* (\S+) \((\d+), (\d+),", listing):
            word = launch.arguments[int(index)] if int(index) < len(launch.arguments) else ""
            if word.startswith("b"):
                value = pointer(word, buffers[word])
            elif word.startswith("v"):
                value = bytes.fromhex(word[1:])
            elif word.startswith("l"):
                local_size += -local_size % 128
                value = local_size.to_bytes(8, "little")
                local_size += int(word[1:])
            elif name == "constant_buffer_addr":
                value = pointer(name, bytes.fromhex(re.findall(r"@constants (\w+)", listing)[0]))
            elif name == "num_workgroups":
                value = np.array([*launch.groups, 1], np.uint32).tobytes()
            elif name == "global_size":
                value = np.array([*np.multiply(launch.groups, launch.group), 1], np.uint64).tobytes()
            elif name.startswith("base_"):
                continue
            else:
                raise Failure(f"tools/gpus/emulator.py lacks the uniform {name}")
            uniforms[int(offset):int(offset) + len(value)] = value
        self.memory = {"global": Memory(heap), "ubo0": Memory(uniforms)}
        return local_size

    def prepare(self, lanes: int) -> None:
        """Only values that are used outside their block, or by a phi, are kept for every lane."""
        blocks = [node for node in nir.walk(self.nodes) if isinstance(node, nir.Block)]
        home = {i.target: block.number for block in blocks for i in block.instructions}
        shared = {node.condition for node in nir.walk(self.nodes) if isinstance(node, nir.If)}
        for block in blocks:
            for i in block.instructions:
                shared.update(v for v, _ in i.sources if i.name == "phi" or home[v] != block.number)

        self.constants: dict[int, Array] = {}
        self.kept: dict[int, Array] = {}
        self.operations: dict[int, alu.Operation] = {}
        for i in (i for block in blocks for i in block.instructions if i.target >= 0):
            dtype = alu.unsigned(i.bits)
            if i.name == "load_const":
                text = i.text.replace("true", hex(2**i.bits - 1)).replace("false", "0x0")
                words = re.findall(r"0x[0-9a-f]+", text)[:i.components]
                self.constants[i.target] = np.array([[int(word, 16)] for word in words], dtype)
            elif i.name == "undefined":
                self.constants[i.target] = np.zeros((i.components, 1), dtype)
            elif i.name != "phi" and not i.name.startswith("@"):
                self.operations[i.target] = alu.find(i.name, i.bits)
            if i.target in shared:
                self.kept[i.target] = np.zeros((i.components, lanes), dtype)
                self.kept[i.target][:] = self.constants.get(i.target, 0)

    def run(self) -> None:
        with np.errstate(all="ignore"):
            self.run_nodes(self.nodes, np.arange(len(self.group)), {"break": [], "continue": []})

    def run_nodes(self, nodes: list[nir.Node], active: Array, left: dict[str, list[Array]]) -> Array:
        """Returns the lanes that reach the end, and adds those that break or continue to `left`."""
        for node in nodes:
            if not len(active):
                break
            if isinstance(node, nir.Block):
                self.run_block(node, active)
                if node.instructions and node.instructions[-1].name in left:
                    left[node.instructions[-1].name].append(active)
                    return active[:0]
            elif isinstance(node, nir.If):
                taken = self.kept[node.condition][0, active] != 0
                sides = (node.then, active[taken]), (node.otherwise, active[~taken])
                active = np.sort(np.concatenate([self.run_nodes(*side, left) for side in sides]))
            else:
                active = self.run_loop(node, active)
        return active

    def run_loop(self, loop: nir.Loop, active: Array) -> Array:
        finished = [active[:0]]
        for _ in range(MAX_ROUNDS):
            left = {"break": finished, "continue": []}
            active = np.sort(np.concatenate([self.run_nodes(loop.body, active, left), *left["continue"]]))
            if not len(active):
                return np.sort(np.concatenate(finished))
        raise Failure("a loop does not end under emulation")

    def run_block(self, block: nir.Block, active: Array) -> None:
        if block.number not in self.warps:
            self.warps[block.number] = np.zeros(self.warp[-1] + 1, int)
        self.warps[block.number][self.warp[active]] += 1  # Once, however often the index repeats.
        self.lanes[block.number] += len(active)

        values: dict[int, Array] = {}
        for i in block.instructions:
            if i.target in self.constants or i.name in ("break", "continue", "@barrier"):
                continue
            if i.name == "phi":
                values[i.target] = self.phi(i, active)
                continue
            sources = []
            for value, swizzle in i.sources:
                a = values.get(value, self.constants.get(value))
                if a is None:
                    a = values[value] = self.kept[value].take(active, 1)
                sources.append(a[swizzle] if swizzle else a)
            if i.target in self.operations:
                result = self.operations[i.target](*sources)
                values[i.target] = result.astype(alu.unsigned(i.bits), copy=False)
            else:
                values[i.target] = self.intrinsic(i, sources, active)
        for i in block.instructions:
            if i.target in self.kept and i.target in values:
                self.kept[i.target][:, active] = values[i.target]
        self.came_from[active] = block.number

    def phi(self, i: nir.Instruction, active: Array) -> Array:
        result, came_from = np.zeros((), alu.unsigned(i.bits)), self.came_from[active]
        for block, (value, _) in zip(re.findall(r"b(\d+):", i.text), i.sources):
            result = np.where(came_from == int(block), self.kept[value].take(active, 1), result)
        return result

    def intrinsic(self, i: nir.Instruction, sources: list[Array], active: Array) -> Array:
        if i.name in self.ids:
            return self.ids[i.name][:, active].astype(alu.unsigned(i.bits))
        m = ACCESS.fullmatch(i.name)
        if not m:
            raise Failure(f"tools/gpus/emulator.py lacks NIR's intrinsic {i.name}")
        space = m[2] + (str(sources.pop(0)[0, 0]) if m[2] == "ubo" else "")
        memory = self.memory[space]
        address = sources.pop(1 if m[1] == "store_" else 0).astype(np.int64)
        if base := re.search(r"\bbase=(-?\d+)", i.text):
            address = (address + int(base[1])) & 0xFFFFFFFF
        if space in self.origins:
            address = address + self.origins[space][active]
        if m[1] == "load_":
            return memory.words(i.bits)[memory.places(address, i.bits, i.components)]
        if m[1] == "store_":
            bits = 8 * sources[0].itemsize
            places, data = np.broadcast_arrays(memory.places(address, bits, len(sources[0])), sources[0])
            memory.words(bits)[places] = data
            for byte in range(bits // 8 if space == "global" else 0):
                memory.stored[places + byte] = True
            return None

        operation = re.findall(r"atomic_op=(\w+)", i.text)[0]
        kind = "i" if operation in ("imin", "imax") else "u"
        words, old = alu.typed(kind, memory.words(i.bits)), []
        columns = [memory.places(address, i.bits, 1), *(alu.typed(kind, a) for a in sources)]
        for place, *operands in zip(*(np.broadcast_to(column[0], len(active)) for column in columns)):
            old.append(words[place])
            words[place] = ATOMICS[operation](words[place], *operands)
        return alu.typed("u", np.array([old]))
