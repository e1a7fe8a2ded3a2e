"""Gathers what is known of the launches of a section's kernels, and puts it in their trees."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from typing import Final

from asspace.dialects import architectures
from asspace.frontends.cxx.context.frames import Frame
from asspace.frontends.cxx.context.scopes import Instance, Scope
from asspace.frontends.cxx.context.state import SectionState
from asspace.frontends.cxx.launching.guards import guards
from asspace.frontends.cxx.launching.operations import Moment
from asspace.frontends.cxx.launching.values import HostValues
from asspace.frontends.cxx.syntax.declared import Declared, name_in
from asspace.frontends.cxx.syntax.parser import Node, parse_expressions
from asspace.frontends.cxx.syntax.words import closing
from asspace.frontends.launch_facts import choice, nodes_of, operands_of, operation, with_attribute
from asspace.frontends.stated_facts import with_stated
from asspace.ir import tree
from asspace.ir.graph import BuildConstant
from asspace.ir.launch import HostVariable, LaunchFacts, LaunchSite
from asspace.ir.tree import Expr
from asspace.model.builtins import LAUNCH_ATTRIBUTES
from asspace.model.types import UNKNOWN, Type

_ITEMS: Final = ("nd_item", "group")


class KernelLaunches:
    def __init__(self, state: SectionState) -> None:
        self._state = state
        self.values = HostValues()
        self._sites: dict[Instance, list[LaunchSite]] = {}
        self._names: dict[Instance, set[str]] = {}
        self._deferred: dict[Instance, list[tuple[Callable[[], LaunchSite], Frame, int]]] = {}

    def name(self, kernel: Instance, name: str) -> None:
        """Notes another name by which the configuration may know a kernel."""
        self._names.setdefault(kernel, set()).add(name)

    def defer(self, kernel: Instance, site: Callable[[], LaunchSite], host: Frame, row: int) -> None:
        """Keeps a launch to be added if its kernel is read.

        Most of the instances that a dispatcher launches never are.
        """
        self._deferred.setdefault(kernel, []).append((site, host, row))

    def settle(self, kernel: Instance) -> list[LaunchSite]:
        """Adds the deferred launches of a kernel now."""
        return [self.add(kernel, site(), host, row) for site, host, row in self._deferred.pop(kernel, ())]

    def add(self, kernel: Instance, site: LaunchSite, host: Frame, row: int) -> LaunchSite:
        """Adds a launch, and returns it with the conditions under which the host reaches its row.

        A launch that never runs, or that repeats another, is returned but not added.
        """
        assert host.instance is not None

        def value(test: Node) -> Expr:
            return self.values.number(self.values.of(test, Moment(host.scope, test.row)))

        tests = [*guards(host.instance.declared.node, row, value)]
        site = substituted(site._replace(conditions=tuple(tests)), dict(filter(None, map(_fixed_by, tests))))
        site = substituted(site, {} if kernel.closure else _own_names(kernel.scope, host.scope))
        used = {
            leaf
            for each in (*site.group, *site.groups, site.dynamic_bytes, *site.arguments.values())
            for leaf in _leaves(each)
        }
        site = site._replace(conditions=tuple(each for each in site.conditions if used.intersection(_leaves(each))))
        sites = self._sites.setdefault(kernel, [])
        if 0 not in tests and all(other._replace(span=site.span) != site for other in sites):
            sites.append(site)
        return site

    def mark_trees(self) -> None:
        """Puts the launch facts in the section's trees.

        Every function gets the build's sub-group size, because a function that no kernel calls is searched by itself.
        """
        instances = {each.key: each for each in self._state.instances.values()}
        build = LaunchFacts(sub_group_size=architectures.sub_group_size(self._state.dialect))
        for position, function in enumerate(self._state.trees):
            instance = instances.get(function.key)
            is_kernel = function.kernel or (instance is not None and rank_of(instance.declared) is not None)
            facts = self._facts(instance, function, build) if instance and is_kernel else build
            self._state.trees[position] = function._replace(launch=facts)

    def _facts(self, kernel: Instance, function: tree.FunctionTree, facts: LaunchFacts) -> LaunchFacts:
        declared, owner = kernel.declared, None if kernel.closure else kernel.scope.enclosing_class()
        self.settle(kernel)
        self.values.begin_launch(kernel.scope)
        at = Moment(kernel.scope, declared.node.row)
        for each in (*self._prototypes(declared), declared):
            for name, tokens in _attributes(each):
                nodes = parse_expressions(each.node.text.tokens[tokens], self._state.dialect)
                values = [self.values.number(self.values.of(node, at)) for node in nodes]
                facts = with_attribute(facts, name, [value if _is_constant(value) else None for value in values])
        facts = facts._replace(group=_of_rank(facts.group, rank_of(declared)), sites=tuple(self._sites.get(kernel, ())))
        name = owner.declared.name if owner and declared.name == "operator()" else declared.name
        names = {name, "::".join((*kernel.scope.enclosing_namespace(), name)), *self._names.get(kernel, ())}
        if declared.name == "operator()" or kernel.closure:
            facts = facts._replace(name=min(self._names.get(kernel, ()), default=name) if kernel.closure else name)
        arguments = {found.word for each in declared.parameters if (found := name_in(each.get("declarator")))}
        arguments.update(kernel.closure.captures if kernel.closure else owner.declared.members if owner else ())
        stated = [each for each in self._state.dialect.kernels if each.name in names]
        return with_stated(facts, stated, arguments, function.span, self._state.gaps)

    def _prototypes(self, function: Declared) -> list[Declared]:
        others = self._state.declared(function.name, function.namespace) if function.name.isidentifier() else ()
        functions = [each for each in others if each.kind == "function"]
        alike = [each for each in functions if len(each.parameters) == len(function.parameters)]
        return [each for each in alike if not each.body] if sum(bool(each.body) for each in alike) == 1 else []


def rank_of(kernel: Declared, classes: Container[str] = _ITEMS) -> int | None:
    """The number of dimensions of a SYCL kernel, if its parameter shows it."""
    words = kernel.parameters[0].words if kernel.parameters else []
    for at, word in enumerate(words[:-2]):
        if word in classes and words[at + 1] == "<":
            return 1 if words[at + 2] == ">" else int(words[at + 2]) if words[at + 2] in ("1", "2", "3") else None
    return None


def _of_rank(sizes: tuple[Expr, ...], rank: int | None) -> tuple[Expr, ...]:
    """Drops the ones that pad an attribute's sizes. Before SYCL 2020, it had three for a kernel of any rank."""
    while rank and len(sizes) > rank and 1 in (sizes[0], sizes[-1]):
        sizes = sizes[1:] if sizes[0] == 1 else sizes[:-1]
    return sizes


def _attributes(function: Declared) -> Iterator[tuple[str, slice]]:
    """Yields the name of each launch attribute of a function, with the rows of its arguments.

    Attributes are hidden from the parser, so their rows are empty.
    """
    text, first = function.node.text, function.node.row
    while first and not text.rows[first - 1]:
        first -= 1
    words = [token.value for token in text.tokens[first : (function.body or function.node).last_row + 1]]
    for at in range(function.body.row - first if function.body else len(words) - 1):
        if (name := words[at].strip("_")) in LAUNCH_ATTRIBUTES and words[at + 1] == "(" and not text.rows[first + at]:
            yield name, slice(first + at + 2, first + closing(words, at + 1))


def _leaves(value: Expr) -> Iterator[Expr]:
    """The host variables and build constants in an expression."""
    return (each for each in nodes_of(value) if isinstance(each, HostVariable | BuildConstant))


def _is_constant(value: Expr) -> bool:
    return all(type(leaf) is BuildConstant for leaf in _leaves(value))


def _fixed_by(test: Expr) -> tuple[Expr, Expr] | None:
    match test:
        case tree.OperatorExpr(
            "==", (HostVariable() as variable, int(number)) | (int(number), HostVariable() as variable)
        ):
            return variable, number
    return None


def _own_names(kernel: Scope, host: Scope) -> dict[Expr, Expr]:
    """Maps the host's unknown template arguments to the kernel's names for them.

    An argument that only shares its name with a parameter of the kernel gets a prime, to keep the two apart.
    """
    own = _unknown_arguments(kernel)
    passed = {argument: name for name, argument in own.items() if argument}
    return {
        BuildConstant(name): BuildConstant(passed.get(argument, f"{name}'" if name in own else name))
        for name, argument in _unknown_arguments(host).items()
    }


def _unknown_arguments(scope: Scope | None) -> dict[str, str]:
    """Maps each template parameter in scope that is bound to an unknown argument to the name of that argument."""
    if scope is None:
        return {}
    own = {name: each.name for name, each in scope.names.items() if isinstance(each, Type) and each.kind == UNKNOWN}
    return _unknown_arguments(scope.parent) | own


def substituted(site: LaunchSite, replacements: Mapping[Expr, Expr]) -> LaunchSite:
    def replaced(value: Expr) -> Expr:
        operands = [replaced(each) for each in operands_of(value)]
        match value:
            case tree.OperatorExpr(sign) | tree.LogicalExpr(sign):
                return operation(sign, *operands)
            case tree.ConditionalExpr():
                return choice(*operands)
        return replacements.get(value, value)

    arguments = {name: replaced(value) for name, value in site.arguments.items() if value is not None}
    group, groups, conditions = (tuple(map(replaced, each)) for each in (site.group, site.groups, site.conditions))
    return LaunchSite(site.span, group, groups, arguments, conditions, replaced(site.dynamic_bytes))
