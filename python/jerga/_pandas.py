"""The column of entities that pandas gets.

`to_parquet` notes each column's dtype as text, and `read_parquet` cannot parse that of a nested Arrow type. So this
dtype is noted as `object`. The file is plain Parquet, and reads back as lists of dicts with no need of jerga.
"""

from pandas import ArrowDtype
from pandas.arrays import ArrowExtensionArray


class EntitiesDtype(ArrowDtype):
    def __str__(self) -> str:
        return "object"

    def construct_array_type(self) -> type[ArrowExtensionArray]:
        return EntitiesArray


class EntitiesArray(ArrowExtensionArray):
    @property
    def dtype(self) -> ArrowDtype:
        plain = super().dtype
        return EntitiesDtype(plain.pyarrow_dtype) if plain.pyarrow_dtype.num_fields else plain
