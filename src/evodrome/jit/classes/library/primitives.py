"""The operations that the library is built from. `intrinsics.py` writes their code."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar

MODELS: dict[Any, Any] = {}  # what is compiled in place of each of Python's or NumPy's functions


def stands_for[Function: Callable[..., Any]](*originals: Any) -> Callable[[Function], Function]:
    def register(model: Function) -> Function:
        MODELS.update(dict.fromkeys(originals, model))
        return model

    return register


class Model:
    """A container as a fixed tuple of its annotated fields, some of which are lists."""

    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls._fields += tuple(cls.__annotations__)

    def __init__(self, *fields: Any) -> None:
        """The fields, in order."""


def _primitive(name: str, *originals: Any) -> Callable[..., Any]:
    def primitive(*arguments: Any) -> Any:
        raise NotImplementedError(f"{name} exists only in compiled code.")

    primitive.__name__ = name
    return stands_for(*originals)(primitive)


length, as_index = _primitive("length", len), _primitive("as_index", operator.index)
as_float, as_int = _primitive("as_float", float), _primitive("as_int", int)
as_bool, as_text = _primitive("as_bool", bool), _primitive("as_text", str, repr)
as_list, as_tuple = _primitive("as_list", list), _primitive("as_tuple", tuple)
is_instance, super_of = _primitive("is_instance", isinstance), _primitive("super_of", super)
has_attribute = _primitive("has_attribute", hasattr)
get_attribute = _primitive("get_attribute", getattr)
set_attribute = _primitive("set_attribute", setattr)
replace = _primitive("replace")  # a named tuple's _replace
copy_object = _primitive("copy_object")

give_up = _primitive("give_up")  # (reason): Python plays this episode
refuse = _primitive("refuse")  # (reason): the game is not compiled
kind_is = _primitive("kind_is")  # (value, *names of kinds or models), known while compiling
uses_numpy = _primitive("uses_numpy")  # (): whether a number may be one of NumPy's
is_float = _primitive("is_float")  # (number): whether Python holds it as a float
present = _primitive("present")  # (value): the same, which is not None
each_of = _primitive("each_of")  # (function, tuple): a tuple of the results
matches = _primitive("matches")  # (a, b): a is b or a == b

indexable = _primitive("indexable")  # (iterable): itself, or a list of a generator's items
position = _primitive("position")  # (index, length): counted from the start, and in range
append = _primitive("append")
resize = _primitive("resize")  # (list, length)
copy_items = _primitive("copy_items")  # (target, to, source, start, count), unchecked

c_function = _primitive("c_function")  # (name, *floats)
sine_and_cosine = _primitive("sine_and_cosine")
bits_of, real_of = _primitive("bits_of"), _primitive("real_of")
peek, poke = _primitive("peek"), _primitive("poke")  # (address, word[, value])

# The lane's column of the tile.
read_row = _primitive("read_row")  # (row, a value of the kind wanted)
read_rows = _primitive("read_rows")  # (first, count): a tuple of floats
write_row = _primitive("write_row")  # (row, value)
write_rows = _primitive("write_rows")  # (first, count, numbers), as floats
read_once = _primitive("read_once")  # (function, *arguments): with a tuple for `return [...]`
free_row = _primitive("free_row")  # (): the first row after the object's fields
