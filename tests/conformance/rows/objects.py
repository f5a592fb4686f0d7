"""Python's constructs"""

import collections
import contextlib
import copy
import dataclasses
import enum
import functools
import logging
import time
import types
import typing
import warnings

_State = collections.namedtuple("_State", "place speed")
_log = logging.getLogger("rows")


class _Bounds(typing.NamedTuple):
    low: float
    high: float = 1.0

    def width(self):
        return self.high - self.low


def named_tuples(x, y):
    """Named tuples, and `SimpleNamespace`"""
    state, extras = _State(x, speed=y), types.SimpleNamespace(drag=0.1)
    for _ in range(3):
        place, speed = state
        state = state._replace(place=place + speed, speed=speed * (1 - extras.drag))
        extras.drag *= 2
    return state.place, state[1], _Bounds(x[0]).width()


@dataclasses.dataclass(frozen=True, slots=True)
class _Grid:
    length: float
    cells: int = 4
    step: float = dataclasses.field(init=False)

    def __post_init__(self):
        if self.length <= 0:
            raise ValueError(f"length must be positive, got {self.length:.3f}")
        object.__setattr__(self, "step", self.length / self.cells)

    @classmethod
    def around(cls, x):
        return cls(x.max(), cells=len(x))

    @staticmethod
    def ends(x):
        return x[0] + x[-1]


def data_classes(x):
    """Dataclasses: frozen, with slots, defaults, `__post_init__`, class and static methods, `replace`"""
    grid = _Grid.around(x)
    finer = dataclasses.replace(grid, cells=2 * grid.cells)
    return grid.step, finer.step, grid.ends(x), finer == grid


class _Decay:
    def __init__(self, level, rate=0.5):
        self.level, self.__rate, self.time, self.previous = level, rate, 0, None
        self.history = []

    @property
    def rate(self):
        return self.__rate

    @rate.setter
    def rate(self, value):
        self.__rate = min(value, 0.9)

    @functools.cached_property
    def weights(self):
        return np.linspace(0, 1, len(self.level))

    def step(self):
        if self.previous is not None:
            self.level += 0.1 * self.previous
        self.previous = self.level * self.weights
        self.level = self.level * (1 - self.rate)
        self.time += 0.5
        self.history.append(self.level.sum())
        return self


class _Fed(_Decay):
    def step(self):
        self.level += 1.0
        super().step()
        self.rate *= 1.2


def changing_objects(x):
    """Classes: inheritance, properties, `cached_property`, methods that change `self`"""
    model = _Fed(x, rate=0.25)
    start = model.time
    for _ in range(5):
        model.step()
    return x, model.level, model.time - start, np.array(model.history), isinstance(model, _Decay)


@dataclasses.dataclass
class _Vector:
    a: float
    b: float

    def __add__(self, other):
        return _Vector(self.a + other.a, self.b + other.b)

    def __mul__(self, factor):
        return _Vector(self.a * factor, self.b * factor)

    __rmul__ = __mul__

    def __abs__(self):
        return math.hypot(self.a, self.b)


def operators(x, y):
    """Operators of your own; objects that a loop or a branch replaces, or that start as None"""
    total, longest = _Vector(0.0, 0.0), None
    for a, b in zip(x, y):
        one = _Vector(a, b)
        total = total + 0.5 * one
        if longest is None or abs(one) > abs(longest):
            longest = one
    return total.a, total.b, longest.a


class _Layer:
    def __init__(self, weights, activation="tanh"):
        self.weights, self.apply = weights, {"tanh": np.tanh, "relu": lambda v: np.maximum(v, 0)}[activation]

    def __call__(self, x):
        self.seen = x
        return self.apply(self.weights @ x)


def lists_of_objects(x, B, S):
    """Lists of objects, `__call__`, functions in fields and dicts"""
    layers = [_Layer(each, name) for each, name in ((B, "relu"), (S, "tanh"))]
    spare = copy.deepcopy(layers[0])
    for _ in range(2):
        out = x
        for layer in layers:
            out = layer(out)
        for i in reversed(range(len(layers))):
            layers[i].weights -= 0.01 * np.outer(out, layers[i].seen)
    return B, S, spare(x), sum(layer.weights.sum() for layer in layers)


class _Phase(enum.Enum):
    COLD = "cold"
    HOT = "hot"


def enums(x):
    """Enums and text as options, also where the data choose; `match`"""
    phase, total = _Phase("COLD".lower()), 0.0
    for value in x:
        match phase:
            case _Phase.COLD:
                total += value
            case _:
                total -= 2 * value
        phase = _Phase.HOT if value > 0.5 else _Phase.COLD
    return total, phase is _Phase.HOT


class _Search:
    def __init__(self, goal):
        self.goal, self.tries = goal, 0

    def find(self, x):
        if self.goal < 0:
            return -2
        for i in range(len(x)):
            self.tries += 1
            if x[i] > self.goal:
                return i
        return -1


def early_returns(x, w):
    """Methods that return early"""
    search = _Search(w[0])
    return search.tries + search.find(x) + search.tries, search.find(x[::-1]), search.tries


@functools.cache
def _nodes(count):
    return np.polynomial.legendre.leggauss(count)


def _counted(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        start = time.perf_counter()
        try:
            return function(*args, **kwargs)
        finally:
            _log.debug("%s took %.3f s", function.__name__, time.perf_counter() - start)

    return wrapper


@_counted
def _integral(function, order=3, **options):
    places, weights = _nodes(order)
    return options.get("scale", 1.0) * np.sum(weights * function(places))


def closures(x):
    """`lru_cache`, `nonlocal`, decorators, `try` with `finally`"""
    calls = 0

    def shifted(t):
        nonlocal calls
        calls += 1
        return (t + x[0]) ** 2

    return _integral(shifted, scale=2.0) + _integral(shifted, order=5), calls


class _BadInput(ValueError):
    pass


@contextlib.contextmanager
def _stage(title):
    _log.info(f"{title} begins")
    yield


def reporting(x):
    """Logging, warnings, exceptions of your own, `with`, `try` around a look-up"""
    if x.min() < 0:
        message = f"the lowest level is {x.min():.2f}"
        raise _BadInput(message)
    if x.max() > 0.5:
        warnings.warn("a high level", stacklevel=2)
    with _stage("logarithms"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            base = {"natural": math.e}["common"]
        except KeyError:
            base = 10.0
        return np.log(x) / math.log(base)


def dicts_of_parameters(x):
    """Dicts of parameters and of state: `get`, `update`, `**`"""
    state = {**{"gain": 2.0, "level": x}, "time": 0.0}
    state.update(gain=state.get("boost", 1.5))
    while state["time"] < x[0] + 1:
        state["level"] = state["level"] * state["gain"]
        state["time"] += 0.5
    return state["level"], state["time"]


def _halvings(x):
    while True:
        yield x
        x = x / 2


def generators(x):
    """Functions that `yield`"""
    for count, each in enumerate(_halvings(x)):
        if each.max() < 0.1:
            return count, each
    return -1, x


_PARTICLE = np.dtype([("mass", "f8"), ("place", "f8", (2,)), ("kind", "i8")])


def structured_arrays(x, k):
    """Structured arrays"""
    particles = np.zeros(len(x), dtype=_PARTICLE)
    particles["mass"], particles["kind"] = x, k
    for i in range(len(particles)):
        one = particles[i]
        one["mass"] *= 2
        one["place"][0] = one["mass"] + i
    heavy = particles[particles["kind"] > 1]
    heavy["mass"] += 1
    return particles["place"], particles["mass"], heavy["mass"].sum()


def objects_by_the_data(x):  # refused: jax numba pythran dace
    """A list of objects whose length the data decide"""
    return len([_Vector(value, 0.0) for value in x if value > 0.5])
