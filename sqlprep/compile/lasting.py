"""Turns a query that was written for the data at hand into one that stays right when the data changes."""

from dataclasses import replace

from sqlprep.compile.compiler import relations_under
from sqlprep.core.expr import Expr
from sqlprep.core.relation import Query, Relation, Select


def lasting(top: Relation) -> Relation:
    """The relation with each measured shortcut replaced by its general form, as a view needs it."""
    rebuilt: dict[Relation, Relation] = {}

    def changed(expr: Expr) -> Expr:
        return rebuilt[expr] if isinstance(expr, Relation) else expr.map(changed)

    def visit(last: Relation) -> Relation:
        for relation in relations_under(last):
            if relation not in rebuilt:
                rebuilt[relation] = visit(relation.lasting()) if relation.lasting else rebuild(relation)
        return rebuilt[last]

    def rebuild(old: Relation) -> Relation:
        if isinstance(old, Select):
            joins = [replace(join, relation=rebuilt[join.relation]) for join in old.joins]
            parent = rebuilt[old.parent]
            return Select(parent, old.outputs, old.label, old.where, joins, old.group_by, old.order_by, old.limit)
        return Query(old.label, old.names, changed(old.call), old.carries) if isinstance(old, Query) else old

    return visit(top) if any(relation.lasting for relation in relations_under(top)) else top
