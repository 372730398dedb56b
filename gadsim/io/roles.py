"""Which column is the target, and which are experts."""

import re
from collections.abc import Sequence

import numpy as np

from gadsim.checks import listed, one_of
from gadsim.io.cells import Column, Sheet, plain

_ALWAYS_BOOKKEEPING = re.compile(r"id|index|idx|fold|unnamed: ?\d+|__index_level_\d+__|\.\.\.\d+")
_ROW_WEIGHTS = re.compile(r"(sample|row|case|instance)?[ _]?weights?")
# A name that ends in one of these marks bookkeeping, provided that the values are whole numbers.
_COUNTING_WORDS = {
    *("id", "ids", "idx", "index", "key", "uid", "no", "nr", "num", "number", "#"),
    *("row", "rows", "rowid", "rowname", "rownames", "rowindex", "record", "obs", "observation"),
    *(
        "fold",
        "folds",
        "kfold",
        "cvfold",
        "foldid",
        "split",
        "cv",
        "group",
        "batch",
        "seed",
        "repeat",
    ),
    *("sample", "instance", "case", "subject", "patient", "date", "time", "timestamp", "year"),
}
_SHORTEST_COUNTER = 5
_WRAPPED_NUMBER = re.compile(r"(\w|\.){0,12}[(\[]+-?[\d.e+-]+[)\]]+|-?\d+[.,]\d+ ?\D{1,12}")


def find_column(flag: str, name: str, columns: Sequence[Column]) -> Column:
    """The column of this name; failing that, of this name in another case or spacing."""
    found = [column for column in columns if column.name == name]
    found = found or [column for column in columns if plain(column.name) == plain(name)]
    if len(found) > 1:
        raise ValueError(f"the file is ambiguous: {len(found)} columns are called {name!r}")
    if not found:
        one_of(flag, name, [column.name for column in columns if column.name])
    return found[0]


def named_experts(patterns: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    """The columns that --experts asks for, in its order."""
    names = {plain(column.name) for column in columns}
    chosen = []
    for pattern in patterns:
        wildcard = re.escape(plain(pattern)).replace(r"\*", ".*")
        matches = [column for column in columns if re.fullmatch(wildcard, plain(column.name))]
        if plain(pattern) not in names and "," in pattern:
            chosen += named_experts(pattern.split(","), columns)
        elif plain(pattern) not in names and matches:
            chosen += matches
        else:
            chosen.append(find_column("--experts", pattern, columns))
    return list(dict.fromkeys(chosen))


def reason_to_leave_out(column: Column, target: Column, sheet: Sheet) -> str | None:
    """Why this column is no expert, or None if it is one."""
    name = plain(column.name)
    if not column.holds_numbers():
        if not len(words := column.words()):
            return "empty"
        is_wrapped = all(map(_WRAPPED_NUMBER.fullmatch, words.iloc[:20]))
        return f"numbers that are not plain, such as {words.iloc[0]!r}" if is_wrapped else "text"
    if not name or column.name in sheet.index_names:
        return "an index" if name or column is sheet.columns[0] else "no name"
    if _ROW_WEIGHTS.fullmatch(name):
        return "row weights; see --sample-weight"
    if _ALWAYS_BOOKKEEPING.fullmatch(name):
        return "an index, id or fold"

    is_known = ~np.isnan(column.numbers)
    numbers = column.numbers[is_known]
    if not numbers.size or (numbers != np.round(numbers)).any():
        return None
    parts = re.split(r"[\s_.-]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)))
    # "X" and "level_0" are what R and pandas call an index that was saved and read again.
    is_resaved = re.fullmatch(r"x(\.\d+)?|level_\d+", name) and len(set(numbers)) == len(numbers)
    if parts[-1] in _COUNTING_WORDS or parts[0] == "id" or is_resaved:
        return "an index, id or fold"
    is_counter = len(numbers) >= _SHORTEST_COUNTER and (np.diff(numbers) == 1).all()
    if is_counter and not (np.diff(target.numbers[is_known]) == 1).all():
        return "it counts the rows"
    return None


def check_distinct(experts: Sequence[Column], left_out: Sequence[tuple[str, str]]) -> None:
    """Require some experts, each with a name of its own."""
    if not experts:
        others = listed(f"{name!r} ({reason})" for name, reason in left_out) or "no other column"
        raise ValueError(f"the file must have a column of numbers for each expert, got {others}")
    seen = set()
    for column in experts:
        if column.name in seen:
            raise ValueError(f"the file is ambiguous: several columns are called {column.name!r}")
        seen.add(column.name)
