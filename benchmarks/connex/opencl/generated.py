"""Random kernels without undefined behaviour: generated.py SEED prints one."""

import random
import sys

TYPES = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
RANGES = [("1024", "128"), ("960", "192"), ("1000", "40"), ("32 32", "8 4"), ("12 10 8", "3 5 2")]
SAME_TYPE = ["add_sat", "sub_sat", "hadd", "rhadd", "min", "max", "mul_hi", "rotate", "abs_diff"]
FRAME = """// global: {sizes[0]} local: {sizes[1]}
{helper}
kernel void run(global const short *a, global const short *b, global short *out, int n) {{
    local int shared[192];
    const uint id = get_global_id(0)
        + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2));
    const uint me = get_local_id(0)
        + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
    const uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    {declarations}
    {first}
    shared[me] = v0;
    barrier(CLK_LOCAL_MEM_FENCE);
    v1 ^= shared[(me + {neighbour}) % size];
    {second}
    ulong all = {digest};
    out[id] += all ^ all >> 16 ^ all >> 32 ^ all >> 48;
}}
"""
HELPER = """ulong helper(global const short *a, global const short *b, uint id, int n, int given) {{
    {declarations}
    v0 = given;
    {body}
    return {digest};
}}"""
VARIABLES = [f"v{number}" for number in range(5)]
DIGEST = " + ".join(
    f"(ulong){name} * {2 * at + 3}"
    for at, name in enumerate([*VARIABLES, "own[0]", "own[1]", "own[2]", "own[3]"])
)


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.counters: list[str] = []
        self.names = 0
        self.in_helper = True

    def leaf(self) -> str:
        number = str(self.random.choice([0, 1, 2, 3, 7, 100, 255, 32767, 65536, 2**31, 2**40]))
        plain = ["id", "n", number, f"-{number}", "a[id]", "own[1]"]
        return self.random.choice(plain + 2 * VARIABLES + 2 * self.counters)

    def value(self, depth: int = 2) -> str:
        if depth == 0:
            return self.leaf()
        pick = self.random.choice
        x, y = (self.value(self.random.randrange(depth)) for _ in range(2))
        ty, wraps = pick(TYPES), pick(["uint", "ulong"])
        return pick(
            [
                f"({ty})(({wraps}){x} {pick('+-*')} ({wraps}){y})",
                f"(({ty}){x} {pick('&|^')} {y})",
                f"({x} {pick(['<', '<=', '==', '!=', '>', '&&', '||'])} ({ty}){y})",
                f"(({ty}){x} {pick('/%')} {pick([3, 8, 1000, f'(({y} & 1023) + 1)'])})",
                f"(({ty}){x} >> ({y} & 31))",
                f"(({wraps}){x} << ({y} & 31))",
                f"({self.condition()} ? {x} : ({ty}){y})",
                f"{pick(SAME_TYPE)}(({ty}){x}, ({ty}){y})",
                f"{pick(['clz', 'popcount', f'convert_{pick(TYPES)}_sat'])}(({ty}){x})",
                f"b[(uint){x} % n]",
                f"own[{x} & 3]",
            ]
        )

    def condition(self) -> str:
        test = self.random.choice(["& 1", "& 6", "> 3", "% 3 == 0"])
        return f"({self.leaf()} {test})"

    def loop(self, depth: int) -> str:
        self.names += 1
        name = f"k{self.names}"
        limit = self.random.choice(["3", "n / 256", "(int)(id % 5)", f"(int)({self.leaf()} & 7)"])
        self.counters.append(name)
        body = self.block(depth - 1)
        self.counters.pop()
        return self.random.choice(
            [
                f"for (int {name} = 0; {name} < {limit}; {name}++) {body}",
                f"{{ int {name} = 0; do {body} while (++{name} < {limit}); }}",
            ]
        )

    def statement(self, depth: int) -> str:
        pick = self.random.choice
        kind = self.random.randrange(10 if depth else 5)
        if kind < 3:
            return f"{pick(VARIABLES)} {pick(['=', '^='])} {self.value()};"
        if kind == 3:
            stored = [f"own[{self.leaf()} & 3]"] + ([] if self.in_helper else ["out[id]"])
            return f"{pick(stored)} ^= {self.value(1)};"
        if kind == 4:
            exits = ["break", "continue"] if self.counters else []
            other = "return v1" if self.in_helper else "v2 ^= helper(a, b, id, n, v3)"
            return f"if {self.condition()} {pick([*exits, other])};"
        if kind < 7:
            return f"if {self.condition()} {self.block(depth - 1)} else {self.block(depth - 1)}"
        if kind == 7:
            first, second, third = (self.statement(depth - 1) for _ in range(3))
            cases = f"case 0: {first} case 2: {second} break; default: {third}"
            return f"switch ({self.leaf()} & 3) {{ {cases} }}"
        return self.loop(depth)

    def block(self, depth: int) -> str:
        count = self.random.randint(1, 3)
        return "{\n" + "\n".join(self.statement(depth) for _ in range(count)) + "\n}"

    def declarations(self) -> str:
        starts = ["a[id]", "b[id] * 77777L", "id", "n", "5"]
        pick = self.random.choice
        lines = [f"{pick(TYPES)} {name} = {pick(starts)};" for name in VARIABLES]
        return " ".join([*lines, f"{pick(TYPES)} own[4] = {{1, b[id]}};"])

    def kernel(self) -> str:
        helper = HELPER.format(declarations=self.declarations(), body=self.block(2), digest=DIGEST)
        self.in_helper = False
        return FRAME.format(
            sizes=self.random.choice(RANGES),
            helper=helper,
            declarations=self.declarations(),
            first=self.block(3),
            neighbour=self.random.randrange(5),
            second=self.block(2),
            digest=DIGEST,
        )


def generate(seed: int) -> str:
    return Writer(seed).kernel()


if __name__ == "__main__":
    print(generate(int(sys.argv[1])))
