"""The Table that a recipe gives."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from sqlprep.core.expr import Ref
from sqlprep.core.frame import TRAIN, Frame
from sqlprep.core.relation import Relation, Select
from sqlprep.core.types import TEXT, Schema
from sqlprep.engines.lineage import Lineage
from sqlprep.engines.table import Table
from sqlprep.plan.ends import result_of
from sqlprep.plan.pipeline import place_of
from sqlprep.sources.other_tables import files_named
from sqlprep.steps.base import Step


def result_table(source: Table, steps: Sequence[Step], frames: list[Frame], extras: Schema | None = None) -> Table:
    relation, schema = result_of(frames[-1], extras, as_enums=True)
    row_steps = tuple(
        (place_of(index, step), after.relation)
        for index, (step, (before, after)) in enumerate(zip(steps, pairwise(frames), strict=True))
        if not hasattr(step, "model") and _can_change_rows(before.relation, after.relation)
    )
    side = None if frames[-1].is_train is None else partial(_side, frames[-1], extras)
    files = (*source.files, *files_named(steps, source.database))
    return Table(source.database, relation, schema, files, lineage=Lineage(source.relation, relation, row_steps, side))


def _can_change_rows(before: Relation, after: Relation) -> bool:
    """No step multiplies rows by a left or cross join."""
    if after is not before and after.added_rows is not None:
        return after.added_rows != 0
    while after is not before:
        if not isinstance(after, Select) or any(
            part is not None for part in (after.where, after.group_by, after.limit)
        ):
            return True
        if any(join.on is not None and not join.left for join in after.joins):
            return True
        after = after.parent
    return False


def _side(frame: Frame, extras: Schema | None, training: bool) -> tuple[Relation, Schema]:
    markers = [column.name for column in frame.with_role("marker") if column.type == TEXT]
    return result_of(frame.keep_rows(Ref(TRAIN) if training else ~Ref(TRAIN)).drop(markers), extras, as_enums=True)
