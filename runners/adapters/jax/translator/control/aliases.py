"""Keeps NumPy's aliasing when a branch or a loop rebinds an array variable, which copies it."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import jax.numpy as jnp

from pybench.runners.adapters.jax.translator.control.staging import Staged
from pybench.runners.adapters.jax.translator.storage import AMBIGUOUS, Dense, Stale, Storage
from pybench.runners.adapters.jax.translator.tracing import NeedsConstant, Origins
from pybench.runners.adapters.jax.translator.values import Array


def _memory_of(array: Array | None) -> set[Storage]:
    return set() if array is None else {array.storage.root, *array.storage.root.aliases}


def _may_share(left: Array | None, right: Array | None) -> bool:
    return right is not None and right.storage.root in _memory_of(left)


def _sources_of(array: Array | None) -> frozenset[Storage | None]:
    if array is None or not array.is_whole or array.storage.is_partial:
        return frozenset({None})
    return array.storage.sources or frozenset({array.storage})


def _is_part(array: Array | None) -> bool:
    return array is not None and (not array.is_whole or array.storage.is_partial)


def _link(storage: Storage, others: Iterable[Storage], origins: Origins) -> None:
    for other in sorted(others, key=lambda other: other.serial):
        storage.aliases[other] = other.aliases[storage] = origins


def link_merged(merged: dict[Storage, Sequence[Array | None]], began: int, origins: Origins) -> None:
    """After a branch: each new storage, with the array that it stands for on each arm."""
    for storage, arms in merged.items():
        _link(storage, {other for arm in arms for other in _memory_of(arm) if other.serial < began}, origins)
        storage.sources = frozenset().union(*map(_sources_of, arms))
        storage.is_partial = any(map(_is_part, arms))
    for (one, its_arms), (other, other_arms) in itertools.combinations(merged.items(), 2):
        if any(map(_may_share, its_arms, other_arms)):
            _link(one, [other], origins)


@dataclass(eq=False)
class Role:
    """An array variable that a loop rebinds."""

    before: Array | None
    inside: Storage
    at_end: Array | None
    may_be: set[Storage] = field(default_factory=set)
    """The storages from before the loop that it may be in some iteration."""


class Roles:
    """Raises NeedsConstant if treating the roles as separate arrays would change what the body does."""

    def __init__(self, roles: list[Role], body: Staged, began: int, origins: Origins) -> None:
        self.roles, self.origins = roles, origins
        self.written = body.serials(only_writes=True) | {storage.serial for storage in body.spoiled}
        touched = body.serials(only_writes=False)
        self._follow_rebinding(began)
        self.tangled = self._tangled()
        is_unsafe = any(storage.serial in touched for storage in body.spoiled)
        for role in roles:
            outside = {storage.serial for storage in role.may_be}
            is_unsafe |= role.inside.serial in self.written and bool(
                outside & touched or role in self.tangled
            )
            is_unsafe |= role.inside.serial in touched and bool(outside & self.written)
        if is_unsafe:
            raise NeedsConstant(origins, AMBIGUOUS)

    def _feeds(self, source: Role, role: Role) -> bool:
        return source.inside in _memory_of(role.at_end)

    def _follow_rebinding(self, began: int) -> None:
        for role in self.roles:
            role.may_be = {s for s in _memory_of(role.before) | _memory_of(role.at_end) if s.serial < began}
        for _, role, source in itertools.product(self.roles, repeat=3):
            if self._feeds(source, role):
                role.may_be |= source.may_be

    def _tangled(self) -> set[Role]:
        """The roles that may be the same array as another role at the same time."""
        tangled = set()
        for one, other in itertools.permutations(self.roles, 2):
            is_shared = _may_share(one.before, other.before) or _may_share(one.at_end, other.at_end)
            if is_shared or _memory_of(one.at_end) & other.may_be:
                tangled |= {one, other}
        for _ in self.roles:
            tangled |= {role for role in self.roles if any(self._feeds(source, role) for source in tangled)}
        return tangled

    def _rotating(self) -> list[Role]:
        """The roles that only trade places, as in `old, new = new, old`, so that no array is lost."""
        roles = [r for r in self.roles if r not in self.tangled and r.before and not _is_part(r.before)]
        roles = [r for r in roles if r.before and r.before.storage.dtype == r.inside.dtype]
        for _ in self.roles:
            members = {role.inside for role in roles}
            roles = [role for role in roles if _sources_of(role.at_end) <= members]
        return roles

    def settle(self, finals: Sequence[Storage]) -> None:
        """After the loop, bring the older storages up to date, and link each role's final one to them."""
        after = dict(zip(self.roles, finals, strict=True))
        rotating = self._rotating()
        for role in self.roles:
            if role.inside.serial in self.written and role not in rotating:
                for storage in role.may_be:
                    storage.content = Stale(storage.content, self.origins)
        if any(role.inside.serial in self.written for role in rotating):
            for original in (role.before.storage for role in rotating if role.before):
                holders = [after[role] for role in rotating if original in role.may_be]
                data = holders[0].content.state()
                for holder in holders[1:]:
                    data = jnp.where(holder.identity == original.identity, holder.content.state(), data)
                original.replace(Dense(data))
        is_partial = any(_is_part(role.before) or _is_part(role.at_end) for role in self.roles)
        for role, final in after.items():
            _link(final, role.may_be, self.origins)
            final.is_partial = role not in rotating and (is_partial or role in self.tangled)
            sources = [_sources_of(other.before) for other in rotating]
            final.sources = frozenset().union(*sources) if role in rotating else frozenset({None})
            if role in self.tangled:
                _link(final, [after[other] for other in self.tangled if other is not role], self.origins)
