"""Python's built-in functions of numbers, and those of `math`, for arguments that vary."""

import math
import operator
from typing import Any

from .primitives import REPLACEMENTS, c_library, plain, replaces


@replaces(abs)
def abs_(number: Any, /) -> Any:
    if isinstance(number, float):
        return c_library("llvm.fabs.f64", number)
    return -number if plain(number) < 0 else +number


@replaces(divmod)
def divmod_(a: int, b: int, /) -> tuple[int, int]:
    return plain(a) // plain(b), a % b


def divide_floats(a: float, b: float) -> tuple[float, float]:
    """Return `a // b` and `a % b`, rounded as Python rounds them."""
    exact, rest = a / b, c_library("fmod", a, b)
    whole = (a - rest) / b
    if rest and (b < 0) != (rest < 0):
        whole, rest = whole - 1.0, rest + b
    below = c_library("llvm.floor.f64", whole)
    quotient = below + (whole - below > 0.5) if whole else c_library("copysign", 0.0, exact)
    return quotient, rest or c_library("copysign", 0.0, b)


@replaces(pow)
def pow_(base: Any, exponent: Any, /) -> Any:
    return base**exponent


def whole_power(base: int, exponent: int) -> int:
    assert plain(exponent) >= 0, "a negative power of a whole number (make one of them a float)"
    result: int = plain(base) * 0 + exponent * 0 + 1  # of the type that NumPy would give
    for _ in range(exponent):
        result *= base
    return result


@replaces(round)
def round_(number: Any, ndigits: Any = None) -> Any:
    """Return a number rounded half to even, just as Python does. A seeming tie is settled by its exact product."""
    if not isinstance(number, float):
        scale = 1 if ndigits is None or ndigits >= 0 else 10**-ndigits
        whole, rest = divmod(operator.index(plain(number)), scale)
        return scale * (whole + (2 * rest + whole % 2 > scale))
    if ndigits is None:
        return int(c_library("llvm.rint.f64", number))
    scaled = number * (scale := 10**ndigits)
    assert ndigits >= 0 and abs(scaled) < 2**50, "rounding to so many digits"
    is_tie = abs(scaled - c_library("llvm.rint.f64", scaled)) == 0.5
    if is_tie and (error := c_library("fma", number, scale, -scaled)):  # the product was rounded to one
        scaled += c_library("copysign", 0.25, error)
    return c_library("llvm.rint.f64", scaled) / scale


@replaces(math.floor)
def floor(number: Any, /) -> int:
    return int(c_library("llvm.floor.f64", number)) if isinstance(number, float) else operator.index(number)


@replaces(math.ceil)
def ceil(number: Any, /) -> int:
    return -floor(-number)


@replaces(float.is_integer)
def is_integer(number: float, /) -> bool:
    return bool(c_library("llvm.floor.f64", number) == number)


@replaces(math.log)
def log(number: Any, base: Any = None, /) -> Any:
    return c_library("log", number) if base is None else c_library("log", number) / c_library("log", base)


def _from_c(name: str) -> Any:
    return lambda *operands: c_library(name, *operands)


REPLACEMENTS |= {
    getattr(math, name): _from_c(name) for name in ("exp", "log2", "log10", "pow", "copysign", "tanh")
}
REPLACEMENTS |= {math.sqrt: _from_c("llvm.sqrt.f64"), math.fabs: _from_c("llvm.fabs.f64")}


@replaces(math.gcd)
def gcd(a: int, b: int, /) -> int:
    a, b = abs(operator.index(a)), abs(operator.index(b))
    while b:
        a, b = b, a % b
    return a


@replaces(math.perm)
def perm(n: int, k: int, /) -> int:
    assert n >= 0 and k >= 0, "a negative number of things"
    return math.prod(range(n - k + 1, n + 1)) if k <= n else 0


@replaces(math.factorial)
def factorial(n: int, /) -> int:
    return perm(n, n)


@replaces(math.comb)
def comb(n: int, k: int, /) -> int:
    assert n >= 0 and k >= 0, "a negative number of things"
    ways = int(k <= n)
    for taken in range(min(k, n - k)):
        ways = ways * (n - taken) // (taken + 1)
    return ways


@replaces(int.bit_count)
def bit_count(number: int, /) -> int:
    rest, bits = abs(number), 0
    while rest:
        rest, bits = rest & (rest - 1), bits + 1
    return bits


@replaces(int.bit_length)
def bit_length(number: int, /) -> int:
    rest, bits = abs(number), 0
    while rest:
        rest, bits = rest >> 1, bits + 1
    return bits
