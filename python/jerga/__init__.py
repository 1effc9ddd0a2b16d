"""Finds named entities in noisy, code-switched text.

>>> import jerga
>>> [(entity.text, entity.label) for entity in jerga.load().tag("😂 mañana vamos a Miami")]
[('Miami', 'LOC')]
"""

from jerga._answers import count, languages, mask
from jerga._commands import evaluate, train
from jerga._entities import Batch, Entities, Entity
from jerga._jerga import VERSION, Error
from jerga._progress import Progress
from jerga._tagger import Tagger, load

__version__ = VERSION
__all__ = [
    "Batch",
    "Entities",
    "Entity",
    "Error",
    "Progress",
    "Tagger",
    "count",
    "evaluate",
    "languages",
    "load",
    "mask",
    "train",
]
