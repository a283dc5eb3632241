"""Counts the tuned fractions in the modelling code.

python benchmarks/count_fractions.py [SOURCE] [--list]

A fraction is a literal such as 0.7 or 1 / 3, wherever it stands: in a constant, a default, a table or an
expression. Not counted are exponents, guards against rounding (0.001 and less), and 0.5, which is nearly
always the middle of a cell, a median or part of a formula.
"""

import argparse
import ast
from pathlib import Path

# The other packages decode, solve, store or present.
NOT_MODELLING = {"baselines", "cli", "data", "evaluation", "execution", "methods", "outputs", "page"}
NOT_MODELLING |= {"reading", "report", "solvers", "writing"}
# These files of a kind decode or draw its samples.
NOT_MODELLING |= {"decoding", "drawing"}


def fractions(node):
    match node:
        case ast.BinOp(left=ast.Constant(int(top)), op=ast.Div(), right=ast.Constant(int(bottom))):
            yield node.lineno, f"{top}/{bottom}"
        case ast.BinOp(left=base, op=ast.Pow(), right=ast.Constant() | ast.UnaryOp(operand=ast.Constant())):
            yield from fractions(base)
        case ast.Constant(float(value)) if value % 1 and value > 0.001 and value != 0.5:
            yield node.lineno, str(value)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from fractions(child)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("source", type=Path, nargs="?", default=Path("src"))
    options.add_argument("--list", action="store_true")
    args = options.parse_args()
    root, total = args.source / "selftaught", 0
    for path in sorted(root.rglob("*.py")):
        if NOT_MODELLING.isdisjoint(path.relative_to(root).with_suffix("").parts):
            found = [value for _, value in fractions(ast.parse(path.read_text()))]
            total += len(found)
            if args.list and found:
                print(path.relative_to(root), len(found), ":", *found)
    print(total)


if __name__ == "__main__":
    main()
