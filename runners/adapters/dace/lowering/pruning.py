"""Drops what no result depends on, such as the search of a mask that was applied in place after all."""

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.ir import Role


def prune(body: ir.Block, returned_workspaces: set[str]) -> ir.Block:
    needed: set[object] = set()
    kept: set[int] = set()

    def is_wanted(storage: ir.Storage) -> bool:
        return any(
            buffer in needed
            or buffer.role in (Role.ARGUMENT, Role.RESULT)
            or buffer.name in returned_workspaces
            for buffer in storage.buffers
        )

    def has_effect(statement: ir.Statement) -> bool:
        match statement:
            case ir.Assign(name):
                return name in needed
            case ir.Store(target):
                return is_wanted(target.storage)
            case ir.Run(call):
                outputs = [arg for arg in call.args if isinstance(arg, ir.Address) and arg.written]
                return not outputs or any(is_wanted(output.first.storage) for output in outputs)
            case ir.Break():
                return True
        return any(id(inner) in kept for block in ir.blocks_of(statement) for inner in block)

    pending = list(ir.statements_in(body))[::-1]
    count = -1
    while count != len(kept):
        count = len(kept)
        for statement in pending:
            if id(statement) not in kept and has_effect(statement):
                kept.add(id(statement))
                operands = ir.operands_of(statement)
                needed.update(
                    ir.names_in(*operands), *(place.storage.buffers for place in ir.places_in(*operands))
                )
    return _only(body, kept)


def _only(block: ir.Block, kept: set[int]) -> ir.Block:
    block[:] = [statement for statement in block if id(statement) in kept]
    for statement in block:
        for inner in ir.blocks_of(statement):
            _only(inner, kept)
    return block
