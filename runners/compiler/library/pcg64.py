"""NumPy's stream of random bits, and the single draws that are made from it.

In compiled code a Generator is one array of uint64: the words named below, then the two ziggurats.
"""

from functools import cache

import numpy as np

from pybench.runners.compiler.library.registry import Value

HIGH, LOW, STEP_HIGH, STEP_LOW, HAS_SPARE, SPARE, NORMAL_EDGES = range(7)
EXPONENTIAL_EDGES = NORMAL_EDGES + 257
LENGTH = EXPONENTIAL_EDGES + 257
FACTOR_HIGH, FACTOR_LOW = 0x2360ED051FC65DA4, 0x4385DF649FCCF645
HALF = 0xFFFFFFFF
_EDGE_UNIT = 2.0**-58  # every edge is a whole number of these


@cache
def edges_table() -> tuple[int, ...]:
    """The widths of each ziggurat's layers, from the top. They are read off NumPy, to have its every bit."""
    source = np.random.SFC64(0)  # whose next output is the sum of three words of its state
    generator, state, edges = np.random.Generator(source), source.state, []
    for draw, shift, bits in ((generator.standard_normal, 0, 61), (generator.standard_exponential, 3, 64)):
        edges.append(0)
        for layer in (*range(1, 256), 0):
            state["state"]["state"][:] = (1 << bits - 20 | layer << shift, 0, 0, 0)
            source.state = state
            edges.append(int(draw() * 2**20 / _EDGE_UNIT))
    return tuple(edges)


def high_product(a: Value, b: Value) -> Value:
    """The upper 64 bits."""
    cross = (a >> 32) * (b & HALF) + ((a & HALF) * (b & HALF) >> 32)
    other = (a & HALF) * (b >> 32) + (cross & HALF)
    return (a >> 32) * (b >> 32) + (cross >> 32) + (other >> 32)


def advanced(
    high: Value, low: Value, factor_high: Value, factor_low: Value, add_high: Value, add_low: Value
) -> Value:
    """A product and a sum in 128 bits."""
    total = low * factor_low + add_low
    upper = high * factor_low + low * factor_high + high_product(low, factor_low)
    return upper + add_high + np.uint64(total < add_low), total


def output_of(high: Value, low: Value) -> Value:
    mixed, turn = high ^ low, high >> 58
    return mixed >> turn | mixed << (64 - turn & 63)


def word(rng: Value) -> Value:
    high, low = advanced(
        rng[HIGH], rng[LOW], np.uint64(FACTOR_HIGH), np.uint64(FACTOR_LOW), rng[STEP_HIGH], rng[STEP_LOW]
    )
    rng[HIGH], rng[LOW] = high, low
    return output_of(high, low)


def half_word(rng: Value) -> Value:
    """The other half is kept for the next call."""
    bits = rng[SPARE]
    if rng[HAS_SPARE] == 0:
        bits = word(rng)
        rng[SPARE] = bits >> 32
    rng[HAS_SPARE] ^= 1
    return bits & HALF


def _hashed(value: Value, key: Value, factor: Value) -> Value:
    following = key * factor & HALF
    product = (value ^ key) * following & HALF
    return product ^ product >> 16, following


def seeded(pool: Value) -> Value:
    """From four words of 32 bits, as np.random.SeedSequence mixes them."""
    key = np.uint64(0x43B0D7E5)
    for i in range(4):
        hashed, key = _hashed(pool[i], key, 0x931E8875)
        pool[i] = hashed
    for source in range(4):
        for step in range(3):
            target = step + int(step >= source)
            hashed, key = _hashed(pool[source], key, 0x931E8875)
            mixed = (0xCA01F9DD * pool[target] - 0x4973F715 * hashed) & HALF
            pool[target] = mixed ^ mixed >> 16
    seeds, key = np.zeros(4, np.uint64), np.uint64(0x8B51F9DD)
    for i in range(8):
        hashed, key = _hashed(pool[i % 4], key, 0x58F38DED)
        seeds[i // 2] = seeds[i // 2] >> 32 | hashed << 32
    rng = np.zeros(LENGTH, np.uint64)
    rng[NORMAL_EDGES:] = np.array(edges_table())
    rng[STEP_HIGH], rng[STEP_LOW] = seeds[2] << 1 | seeds[3] >> 63, seeds[3] << 1 | 1
    rng[LOW] = seeds[1] + rng[STEP_LOW]
    rng[HIGH] = seeds[0] + rng[STEP_HIGH] + np.uint64(rng[LOW] < seeds[1])
    word(rng)
    return rng


def share_of(bits: Value) -> Value:
    """From 0 to 1. Signed integers are the quicker to convert."""
    return np.int64(bits >> 11) * 2.0**-53


def uniform(rng: Value) -> Value:
    return share_of(word(rng))


def _edge(rng: Value, place: Value) -> Value:
    return np.int64(rng[place]) * _EDGE_UNIT


def normal_point(rng: Value, bits: Value) -> Value:
    """A point of a random layer, with the edges of the layer above and of its own."""
    place = NORMAL_EDGES + (np.int64(bits & 255) + 255) % 256
    outer = _edge(rng, place + 1)
    return share_of(bits >> 9 << 12) * outer, _edge(rng, place), outer


def exponential_point(rng: Value, bits: Value) -> Value:
    place = EXPONENTIAL_EDGES + (np.int64(bits >> 3 & 255) + 255) % 256
    outer = _edge(rng, place + 1)
    return share_of(bits) * outer, _edge(rng, place), outer


def _is_under(share: Value, here: Value, inner: Value, outer: Value) -> Value:
    """Whether a random height in the layer is under the curve. All three are logarithms of heights."""
    return (np.exp(inner) - np.exp(outer)) * share + np.exp(outer) < np.exp(here)


def _normal_tail(rng: Value, start: Value) -> Value:
    x, y = 0.0, 0.0
    while y + y <= x * x:
        x = -np.log1p(-uniform(rng)) * (1 / start)
        y = -np.log1p(-uniform(rng))
    return start + x


def normal(rng: Value) -> Value:
    x, sign, is_found = 0.0, np.uint64(0), False
    while not is_found:
        bits = word(rng)
        x, inner, outer = normal_point(rng, bits)
        sign, is_found = bits >> 8 & 1, x < inner
        if not is_found and bits & 255 == 0:
            x, sign, is_found = _normal_tail(rng, inner), bits >> 17 & 1, True
        elif not is_found:
            is_found = _is_under(uniform(rng), -0.5 * x * x, -0.5 * inner * inner, -0.5 * outer * outer)
    return x * (1 - 2 * np.int64(sign))


def exponential(rng: Value) -> Value:
    x, is_found = 0.0, False
    while not is_found:
        bits = word(rng)
        x, inner, outer = exponential_point(rng, bits)
        is_found = x < inner
        if not is_found and bits >> 3 & 255 == 0:
            x, is_found = inner - np.log1p(-uniform(rng)), True
        elif not is_found:
            is_found = _is_under(uniform(rng), -x, -inner, -outer)
    return x


def below(rng: Value, count: Value) -> Value:
    """Lemire's method: the upper half of a product, unless the lower half shows that it would be biased."""
    value, is_found = np.uint64(0), count == 1
    while not is_found:
        if count <= HALF + 1:
            product = half_word(rng) * count
            value, rest, span = product >> 32, product & HALF, HALF + 1 - count
        else:
            bits = word(rng)
            value, rest, span = high_product(bits, count), bits * count, ~count + 1
        is_found = rest >= count or rest >= span % count
    return value


def up_to(rng: Value, most: Value) -> Value:
    """By masking and rejection, as a shuffle draws its places."""
    mask, value = most, most + 1
    for shift in (1, 2, 4, 8, 16):
        mask |= mask >> shift
    while value > most:
        value = np.int64(half_word(rng)) & mask
    return value
