"""Numbers as people read them, and users' text made harmless for a terminal or a file name."""

import hashlib
import re
import unicodedata


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that none can move a cursor or recolour a terminal."""
    return re.sub(r"[^\n\t -~]", _spelt_out_if_control, text)


def _spelt_out_if_control(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1] if unicodedata.category(match[0])[0] == "C" else match[0]


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def file_name(*parts: str) -> str:
    """A name that stays in its folder. Where it had to be altered, a digest keeps it distinct."""
    wanted = "-".join(filter(None, parts)).replace("=", "").replace(",", "-")
    safe = re.sub(r"[^\w.+-]+|\.{2,}", "_", wanted).strip("._-")
    safe = safe.encode()[:150].decode(errors="ignore")
    digest = hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:6]
    return safe if safe == wanted and safe else f"{safe}-{digest}".lstrip("-")


def format_seconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    rounded = float(f"{seconds:.3g}")
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
    scale, unit = next(((scale, unit) for scale, unit in units if rounded >= scale or not rounded), units[-1])
    return f"{three_digits(rounded / scale)} {unit}"


def format_bytes(count: float) -> str:
    units = ((2**30, "GB"), (2**20, "MB"), (2**10, "kB"))
    return next(
        (f"{three_digits(count / scale)} {unit}" for scale, unit in units if count >= scale), f"{count:.0f} B"
    )


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{three_digits(ratio)}×"


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 or not value else f"{value:#.3g}"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
