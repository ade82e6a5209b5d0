"""The picture of a hierarchical clustering."""

from collections.abc import Sequence
from typing import Any

from sqlprep.report.charts import COLOURS, FAINT, INK
from sqlprep.report.terminal import cell, printable

MOST_LEAVES = 40  # a larger tree is shown from its top down to this many branches


def size(points: int) -> tuple[float, float]:
    return 7.0, 1.2 + 0.17 * min(max(points, 6), MOST_LEAVES)


def draw(
    figure: Any, merges: Sequence[Any], clusters: Sequence[int], sizes: Sequence[float], names: Sequence[str] | None
) -> None:
    """Node i is point i, and after the points come the merges: [left node, right node, distance]."""
    points = len(clusters)
    owner: list[int | None] = list(clusters)
    rows, heights = list(sizes), [0.0] * points
    for left, right, distance in merges:
        owner.append(owner[left] if owner[left] == owner[right] else None)
        rows.append(rows[left] + rows[right])
        heights.append(distance)
    first_shown = max(points, len(owner) - MOST_LEAVES + 1)
    leaves, waiting = [], [len(owner) - 1]
    while waiting:
        node = waiting.pop()
        if node < first_shown:
            leaves.append(node)
        else:
            waiting += reversed(merges[node - points][:2])

    axes = figure.subplots()
    at = {node: (0.0, float(place)) for place, node in enumerate(leaves)}
    labelled = set()
    for node in range(first_shown, len(owner)):
        branches = merges[node - points][:2]
        at[node] = heights[node], sum(at[branch][1] for branch in branches) / 2
        for branch in branches:
            (x, y), cluster = at[branch], owner[branch]
            label = None if cluster is None or cluster in labelled or cluster >= len(COLOURS) else f"cluster {cluster}"
            labelled.add(cluster)
            axes.plot([x, heights[node]], [y, y], color=_colour(cluster), linewidth=1.3, label=label)
        axes.plot([heights[node]] * 2, [at[b][1] for b in branches], color=_colour(owner[node]), linewidth=1.3)
    if across := [height for height, cluster in zip(heights, owner, strict=True) if cluster is None]:
        within = max(height for height, cluster in zip(heights, owner, strict=True) if cluster is not None)
        axes.axvline((within + min(across)) / 2, color=FAINT, linestyle="--")

    def name(node: int) -> str:
        if names and node < points and rows[node] == 1:
            return printable(names[node])[:30]
        return f"{cell(float(rows[node]))} row{'' if rows[node] == 1 else 's'}"

    axes.set_yticks(range(len(leaves)), [name(node) for node in leaves], fontsize=8)
    axes.set(xlabel="Distance", ylim=(len(leaves) - 0.5, -0.5), xlim=(0, (max(heights) or 1) * 1.03))
    axes.tick_params(axis="y", length=0)
    if entries := sorted(zip(*reversed(axes.get_legend_handles_labels()), strict=True), key=lambda each: each[0]):
        figure.legend([line for _, line in entries], [text for text, _ in entries], loc="outside right upper")


def _colour(cluster: int | None) -> str:
    return INK if cluster is None else COLOURS[cluster % len(COLOURS)]
