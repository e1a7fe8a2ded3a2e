"""Decides whether one work-item may use what another wrote, from the terms of the two addresses.

Where the terms leave doubt, the answer is no. Local memory exists to be shared, so there two indexes that differ by
a per-item amount are taken to meet. In global memory that needs a witness.
"""

from asspace.analysis.barriers.witness import has_witness
from asspace.analysis.indexes import terms
from asspace.analysis.indexes.terms import (
    ARGUMENT,
    ITERATION,
    LOOP,
    PER_ITEM,
    UNSURE,
    Atom,
    Condition,
    Product,
    Term,
)
from asspace.analysis.pointers.targets import Input
from asspace.analysis.summaries import SharedAccess
from asspace.ir.graph import CALL, WORK_ITEM_IDS, WORK_SIZES
from asspace.model.spaces import LOCAL


def shares(write: SharedAccess, read: SharedAccess, is_own: bool) -> bool:
    """For two accesses to one region. `is_own` says that the reader has itself written the element, as well."""
    if any(mine != theirs for mine, theirs in zip(write.members, read.members, strict=False)):
        return False
    if write.kind != "write" and read.kind != "read":
        return False
    if write.space == LOCAL and not terms.traits(write.address) & PER_ITEM:
        write, read = _with_arguments_as_ids(write, read)
    if _by_one_work_item(write, read) or excludes(write.guards, read):
        return False
    distance = terms.subtract(read.address, write.address)
    if not distance:
        return _shares_one_element(write, read)
    if any(_is_multiple(distance, guard.term) for guard in _leaders(write) | _leaders(read)):
        return False
    # Local memory is there to be shared, so what a long function returns is taken for another index.
    trusts_calls = write.space == LOCAL
    if _is_unclear(distance, trusts_calls):
        return False
    if write.space != LOCAL and (_may_be_another_section(distance) or _moves_on(write, read, distance)):
        return False
    if terms.traits(distance) & PER_ITEM or (trusts_calls and any(_is_call(part[0]) for part in distance)):
        return write.space == LOCAL or has_witness(write, read)
    strides = _strides(write.address)
    if not strides:
        return terms.constant(distance) is None and _shares_one_element(write, read)
    return not is_own and _reaches_a_neighbour(write, read, distance, strides)


def _with_arguments_as_ids(write: SharedAccess, read: SharedAccess) -> tuple[SharedAccess, SharedAccess]:
    """A helper that writes and reads local memory by the same arguments has been given work-item ids, whether or
    not its callers are in sight.
    """
    region = write.region
    ids = terms.arguments_in(write.address) - {region.holder if type(region) is Input else None}
    if not ids or not ids <= terms.arguments_in(read.address):
        return write, read

    def assumed(position: int) -> Term:
        return terms.apply("get_local_id" if position in ids else "given", (terms.number(position),))

    def assuming(use: SharedAccess) -> SharedAccess:
        guards = tuple([Condition(terms.substitute(term, assumed), nonzero) for term, nonzero in use.guards])
        return use._replace(address=terms.substitute(use.address, assumed), guards=guards)

    return assuming(write), assuming(read)


def reads_back(write: SharedAccess, read: SharedAccess) -> bool:
    """Whether each work-item reads just the element that it wrote itself."""
    if (write.members, write.address, write.kind) != (read.members, read.address, "write") or write.size < read.size:
        return False
    is_steady = all(factor == ITERATION or not factor.traits & LOOP for part in read.address for factor in part[0])
    return is_steady and _is_own(read.address) and set(write.guards) <= set(read.guards)


def _may_be_another_section(distance: Term) -> bool:
    """One buffer often holds several arrays, at offsets that only the host knows."""
    offsets = [product[0] for product, _ in distance if len(product) == 1 and not product[0].operands]
    is_uniform = not terms.traits(distance) & (PER_ITEM | LOOP)
    return any(atom.given_by == "build" or (is_uniform and atom.given_by == "host") for atom in offsets)


def _is_multiple(distance: Term, zero: Term) -> bool:
    """Whether the distance vanishes for the one work-item for which the other term does."""
    factor, remainder = divmod(distance[-1][1], zero[-1][1])
    return not remainder and distance == terms.multiply(zero, terms.number(factor))


def _moves_on(write: SharedAccess, read: SharedAccess, distance: Term) -> bool:
    """Whether the read is in a later round of a loop that works on one piece of a buffer after another, and does
    not reach back to the piece before.
    """
    rounds = _rounds(write.address)
    if read.order > write.order or not rounds or rounds != _rounds(read.address):
        return False
    if any(step in _strides(write.address) for step in rounds) or not terms.traits(distance) & PER_ITEM:
        return False
    return not any(_divides(step, part) for step in rounds for part in distance if not terms.traits((part,)) & PER_ITEM)


def _rounds(address: Term) -> list[tuple[Product, int]]:
    """How far the address moves from one round of a loop to the next."""
    return [
        (tuple([factor for factor in product if factor != ITERATION]), abs(coefficient))
        for product, coefficient in address
        if ITERATION in product
    ]


def _leaders(use: SharedAccess) -> set[Condition]:
    """The guards that single out work-items, like `lid == 0`."""
    return {guard for guard in use.guards if not guard.nonzero and _strides(guard.term)}


def _by_one_work_item(write: SharedAccess, read: SharedAccess) -> bool:
    leaders = _leaders(write)
    return bool(leaders) and leaders <= _leaders(read) and all(_is_own(guard.term) for guard in leaders)


def excludes(guards: tuple[Condition, ...], use: SharedAccess) -> bool:
    """Whether the use is in the opposite branch of a condition that is the same for the group, and stays so."""
    fixed = [guard for guard in guards if not terms.traits(guard.term)]
    return any(terms.contradict(one, other) for one in fixed for other in use.guards)


def _is_own(term: Term) -> bool:
    """Whether the term differs from one work-item to the next."""
    return any(factor.name in WORK_ITEM_IDS for product, _ in term for factor in product)


def _shares_one_element(write: SharedAccess, read: SharedAccess) -> bool:
    """An element that is not a work-item's own is shared if some read it without having written it themselves."""
    if _is_own(write.address) or terms.traits(write.address) & (UNSURE | ARGUMENT):
        return False
    if write.kind != "write" or read.kind != "read":
        return True
    choosing = {guard for guard in write.guards if terms.traits(guard.term) & PER_ITEM}
    return not choosing <= set(read.guards)


def _is_call(product: Product) -> bool:
    return any(factor.name.endswith(CALL) for factor in product)


def _is_unclear(distance: Term, trusts_calls: bool) -> bool:
    """Whether the distance may be zero for all that is known: one index is not understood, or both are arguments."""
    unsure: dict[bool, set[str]] = {True: set(), False: set()}
    with_arguments = set()
    for product, coefficient in distance:
        for factor in product:
            unsure[coefficient > 0] |= _unsure_names(factor, trusts_calls)
            if factor.traits & ARGUMENT:
                with_arguments.add(coefficient > 0)
    if with_arguments and not all(terms.traits((part,)) & ARGUMENT or not part[0] for part in distance):
        return True
    return unsure[True] != unsure[False] or len(with_arguments) == 2


def _unsure_names(atom: Atom, trusts_calls: bool) -> set[str]:
    is_call = atom.name.endswith(CALL)
    if not atom.traits & UNSURE or (is_call and trusts_calls):
        return set()
    inner = [factor for term in atom.operands for product, _ in term for factor in product]
    own = {atom.name} if is_call or not inner else set()
    return own.union(*[_unsure_names(factor, trusts_calls) for factor in inner])


def _strides(address: Term, reaching: int = 0) -> list[tuple[Product, int]]:
    """How far the address moves from one work-item to the next, for each part that does and can move that far."""
    strides = []
    for product, coefficient in address:
        match [factor for factor in product if factor.traits & PER_ITEM]:
            case []:
                continue
            case [Atom(terms.EITHER, values)] if len(product) == 1 and coefficient == 1:
                strides += [stride for value in values for stride in _strides(value, reaching)]
                continue
            case [Atom("%", (_, (((), modulus),)))] if len(product) == 1 and abs(coefficient * modulus) <= reaching:
                continue
        strides.append((tuple([factor for factor in product if not factor.traits & PER_ITEM]), abs(coefficient)))
    return strides


def _reaches_a_neighbour(
    write: SharedAccess, read: SharedAccess, distance: Term, strides: list[tuple[Product, int]]
) -> bool:
    """Whether a distance that is the same for all work-items leads from one's element to another's.

    It does not inside a work-item's own chunk, which is shorter than the stride; nor when it is a whole number
    of rounds of a loop or of the range, each of which has its own element for every work-item.
    """
    rounds = [step for step in _rounds(write.address + read.address) if step not in strides]
    for part in distance:
        leaves_group = any(factor.name in WORK_SIZES or factor.name == "get_group_id" for factor in part[0])
        if leaves_group or any(_divides(step, part) for step in rounds):
            continue
        if any(_divides(stride, part) for stride in _strides(write.address, 0 if part[0] else abs(part[1]))):
            return True
    return False


def _divides(step: tuple[Product, int], part: tuple[Product, int]) -> bool:
    return part[1] % step[1] == 0 and all(factor in part[0] for factor in step[0])
