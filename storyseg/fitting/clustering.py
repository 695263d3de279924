"""Grouping signatures by first neighbours (after Sarfraz, Sharma and Stiefelhagen, 2019), around known shows."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched, compress
from typing import TYPE_CHECKING

import numpy as np

from storyseg.fitting.signatures import Signature, Signatures

if TYPE_CHECKING:  # that module loads numba
    from storyseg.arrays import Floats

MAX_ROUNDS = 20
RESEMBLANCE = 0.3  # the distance within which a program can be a show's unusual day
LARGE = 20  # programs, for a show to have unusual days
FEW = 0.06  # of its programs
# The halves of one normal distribution are separated by 2.7, its tail by more, and shows of one genre by 5 or more.
TAIL, TAIL_SEPARATION, SEPARATION, SPLIT_SEPARATION = 0.15, 4.7, 3.7, 5
MIN_PART = 4  # programs, for a group to be split
_BLOCK = 256  # rows of a distance matrix at a time
CERTAINTY = 0.3  # between two shows that both fit, this share of its leeway counts against the less known one


def closest(rows: Sequence[Signature], columns: Signatures, first_row: int | None = None) -> list[int | None]:
    """For each row, the nearest column that is the same show, if any is.

    With `first_row`, the rows are the columns from there on, and each may choose only one that is no smaller or that
    comes before them. A large group would otherwise join another by way of a stray that fits both.
    """
    found: list[int | None] = []
    for block in map(Signatures, batched(rows, _BLOCK, strict=False)):
        distances, limits = block.compare(columns)
        apart = distances > limits
        if first_row is not None:
            apart[:, first_row:] |= block.programs[:, None] > columns.programs[first_row:]
            np.fill_diagonal(apart[:, first_row + len(found) :], True)
        best = np.where(apart, np.inf, distances + CERTAINTY * limits).argmin(axis=1).tolist()
        found += [None if apart[row, column] else column for row, column in enumerate(best)]
    return found


def cluster(new: list[Signature], known: list[Signature]) -> tuple[list[list[Signature]], list[list[Signature]]]:
    """The new signatures that belong to each known one, and the groups that the others form."""
    joining: list[list[Signature]] = []
    groups = [[signature] for signature in new]
    for _ in range(MAX_ROUNDS):
        means = [Signature.joined(group) for group in groups]
        choices = closest(means, Signatures(known + means), len(known)) if means else []
        if all(choice is None for choice in choices):
            break
        merged = defaultdict(list)
        for root, mean in zip(_roots([None] * len(known) + choices)[len(known) :], means, strict=True):
            merged[root].append(mean)
        # Each chooses again, which mends what a chance neighbour did in the rounds before.
        means = known + [Signature.joined(parts) for root, parts in merged.items() if root >= len(known)]
        members: list[list[Signature]] = [[] for _ in means]
        alone: list[Signature] = []
        for signature, choice in zip(new, closest(new, Signatures(means)), strict=True):
            (alone if choice is None else members[choice]).append(signature)
        joining, before = members[: len(known)], groups
        groups = [group for group in members[len(known) :] if group] + [[signature] for signature in alone]
        if groups == before:
            break
    return joining or [[] for _ in known], [part for group in _without_offshoots(groups) for part in split(group)]


def split(group: list[Signature]) -> list[list[Signature]]:
    """The group, or the shows that were taken for one. The first part holds the group's first member."""
    smallest = max(MIN_PART, FEW * len(group))
    if len(group) < 2 * smallest:
        return [group]
    styles = Signatures(group).styles
    styles -= styles.mean(axis=0)
    axis = styles[0]
    for _ in range(8):  # towards the first principal component
        axis = styles @ axis @ styles
        axis /= np.linalg.norm(axis) + 1e-9
    side = styles @ axis > 0
    for _ in range(5):  # 2-means
        if not smallest <= side.sum() <= len(group) - smallest:
            return [group]
        sides, here, there = side, styles[side].mean(axis=0), styles[~side].mean(axis=0)
        side = (styles - (here + there) / 2) @ (here - there) > 0
    first, second = (list(compress(group, sides == wanted)) for wanted in (sides[0], ~sides[0]))
    distance, limit = Signatures([Signature.joined(first)]).compare(Signatures([Signature.joined(second)]))
    if distance.item() <= limit.item() or _separation(first, second) < SPLIT_SEPARATION:
        return [group]
    return split(first) + split(second)


def _without_offshoots(groups: list[list[Signature]]) -> list[list[Signature]]:
    """A large show has unusual days, which resemble each other. They are few, or they shade into the rest."""
    groups = sorted(groups, key=len, reverse=True)
    if not (large := sum(len(group) >= LARGE for group in groups)):
        return groups
    means = [Signature.joined(group) for group in groups]
    distances, _ = Signatures(means).compare(Signatures(means[:large]))
    parents: list[int | None] = [None] * len(groups)
    for index, (group, mean) in enumerate(zip(groups[1:], means[1:], strict=True), 1):
        parent = int(distances[index, :index].argmin())
        if distances[index, parent] < RESEMBLANCE and mean.name in ("", means[parent].name):
            share = len(group) / len(groups[parent])
            few = share <= FEW if mean.name else share <= FEW / 2 and len(group) <= 2
            needed = TAIL_SEPARATION if share <= TAIL else SEPARATION
            if few or (len(group) > 1 and _separation(group, groups[parent]) < needed):
                parents[index] = parent
    merged: dict[int, list[Signature]] = defaultdict(list)
    for root, group in zip(_roots(parents), groups, strict=True):
        merged[root] += group
    return list(merged.values())


def _separation(first: list[Signature], second: list[Signature]) -> float:
    """The distance between two groups' means, in standard deviations along the line that joins them."""

    def places(own: Floats, other: Floats) -> Floats:
        means = (own.sum(axis=0) - own) / (len(own) - 1)  # each without itself, or any split would look clean
        axes = means - other.mean(axis=0)
        return np.vecdot(own - means + axes / 2, axes) / (np.linalg.norm(axes, axis=1) + 1e-6)

    styles = Signatures(first).styles, Signatures(second).styles
    here, there = places(*styles), places(*styles[::-1])
    return float((here.mean() + there.mean()) / np.sqrt((here.var() + there.var()) / 2 + 1e-6))


def _roots(choices: list[int | None]) -> list[int]:
    """For each node, the first node of its connected component."""
    parents = list(range(len(choices)))

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for node, choice in enumerate(choices):
        if choice is not None:
            first, second = sorted((root(node), root(choice)))
            parents[second] = first
    return [root(node) for node in range(len(choices))]
