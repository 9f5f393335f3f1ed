"""The most that anyone could have made from a series of prices, and the trades that make it. Money is exact.

>>> solve([3, 2, 6, 5, 0, 3], max_trades=2).profit
Decimal('7')
"""

from typing import TYPE_CHECKING, Any

from ._calls import Calls
from ._compare import compare
from ._keywords import Reading, Rules
from ._review import Evidence, Review, Reviews
from ._solution import Solution, Solutions
from ._stream import Solver

if TYPE_CHECKING:
    from ._books import Refused as Refused
    from ._books import Scores as Scores
    from ._client import Client as Client
    from ._client import Revised as Revised
    from ._feed import Feed as Feed

__all__ = [
    "Evidence",
    "Reading",
    "Review",
    "Reviews",
    "Rules",
    "Solution",
    "Solutions",
    "Solver",
    "compare",
    "label",
    "review",
    "solve",
]

solve = Calls().solve
label = Calls().label
review = Calls().review


def __getattr__(name: str) -> Any:
    """The client is loaded on first use, since it needs the extra."""
    if name not in ("Client", "Feed", "Refused", "Revised", "Scores"):
        raise AttributeError(f"module 'profit' has no attribute {name!r}")
    try:
        from . import _client
    except ModuleNotFoundError as error:
        raise ImportError(f"profit.{name} needs the extra: pip install 'profit-service[client]'") from error
    return getattr(_client, name)
