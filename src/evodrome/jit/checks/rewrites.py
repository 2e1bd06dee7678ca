"""Changes to a user's function before Numba infers its types.

`ir` is the IR module of the compiler at work, which is Numba's or numba-cuda's.
"""

import dis
import math
import operator
from typing import Any

from numba.core.analysis import compute_cfg_from_blocks

from evodrome.jit.checks.dataflow import kind_of, operator_of, reads_of
from evodrome.jit.fingerprint import codes_in

IS_BOUND = "$is_bound"  # starts the name of a variable that must be true when it is assigned


def _assign(ir: Any, block: Any, name: str, value: Any) -> Any:
    variable = block.scope.redefine(name, value.loc)
    block.body.append(ir.Assign(value, variable, value.loc))
    return variable


def widen_operands(ir: Any, function: Any) -> None:
    """Make a float64 of the base in `2 ** -n`, and of what goes into `math.sin` and its like."""
    values = function._definitions

    def origin(variable: Any) -> Any:
        found = values.get(variable.name, ())
        if len(found) != 1:
            return None
        return origin(found[0]) if kind_of(found[0]) == "Var" else found[0]

    def constant(variable: Any) -> Any:
        value = origin(variable)
        if kind_of(value) == "getattr":
            return getattr(constant(value.value), value.attr, None)
        return value.value if kind_of(value) in ("Const", "Global", "FreeVar") else None

    def is_negative(variable: Any) -> bool:
        known = constant(variable)
        return operator_of(origin(variable)) is operator.neg or (type(known) is int and known < 0)

    def widened(block: Any, variable: Any, loc: Any) -> Any:
        one = _assign(ir, block, "$one", ir.Const(1.0, loc))
        return _assign(ir, block, "$widened", ir.Expr.binop(operator.mul, variable, one, loc))

    for block in function.blocks.values():
        statements, block.body = block.body, []
        for statement in statements:
            value: Any = statement.value if kind_of(statement) == "Assign" else None
            if operator_of(value) is operator.pow and is_negative(value.rhs):
                base = widened(block, statement.value.lhs, statement.loc)
                statement.value = ir.Expr.binop(operator.pow, base, value.rhs, statement.loc)
            elif kind_of(value) == "call":
                callee, given = constant(value.func), list(value.args)
                if any(callee is known for known in (math.sin, math.cos, math.hypot)):
                    value.args = [widened(block, each, value.loc) for each in given]
                elif callee is pow and len(given) == 2 and is_negative(given[1]):
                    value.args = [widened(block, given[0], value.loc), given[1]]
            block.body.append(statement)


def guard_unbound(ir: Any, function: Any) -> None:
    """Give a flag to each variable that may be read before it is assigned. Numba would read 0."""
    doubtful = _doubtful_reads(function)
    entry = function.blocks[min(function.blocks)]
    names = sorted({name for names in doubtful.values() for name in names})
    flags = {name: entry.scope.redefine("bound_flag", entry.loc) for name in names}
    for block in function.blocks.values():
        statements, block.body = block.body, []
        for flag in flags.values() if block is entry else ():
            block.body.append(ir.Assign(ir.Const(False, block.loc), flag, block.loc))
        for statement in statements:
            loc = statement.loc
            for name in doubtful.get(id(statement), ()):
                test = _assign(ir, block, "$bool", ir.Global("bool", bool, loc))
                _assign(ir, block, IS_BOUND, ir.Expr.call(test, (flags[name],), (), loc))
            block.body.append(statement)
            if kind_of(statement) == "Assign" and statement.target.name in flags:
                block.body.append(ir.Assign(ir.Const(True, loc), flags[statement.target.name], loc))


def _doubtful_reads(function: Any) -> dict[int, list[str]]:
    """By the id of a statement, the variables that it reads and some path has not assigned."""
    blocks, graph = function.blocks, compute_cfg_from_blocks(function.blocks)
    assigned = {
        label: {each.target.name for each in block.body if kind_of(each) == "Assign"}
        for label, block in blocks.items()
    }
    # A comprehension saves and restores its variable, bound or not.
    steps = (s for code in codes_in(function.func_id.code) for s in dis.get_instructions(code))
    saved = {step.argval for step in steps if step.opname == "LOAD_FAST_AND_CLEAR"}
    own = {name for names in assigned.values() for name in names if name[0] != "$"} - saved
    unbound = {label: set(own if label == min(blocks) else ()) for label in blocks}
    waiting = [min(blocks)]
    while waiting:
        label = waiting.pop()
        left = unbound[label] - assigned[label]
        for successor, _ in graph.successors(label):
            if not left <= unbound[successor]:
                unbound[successor] |= left
                waiting.append(successor)
    doubtful = {}
    for label, block in blocks.items():
        for statement in block.body:
            if names := [v.name for v in reads_of(statement) if v.name in unbound[label]]:
                doubtful[id(statement)] = names
            if kind_of(statement) == "Assign":
                unbound[label].discard(statement.target.name)
    return doubtful
