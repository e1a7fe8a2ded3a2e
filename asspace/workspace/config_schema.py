"""The schema of a configuration, and the messages for mistakes in one. It is imported only if there is one."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from asspace.dialects import STANDARDS
from asspace.model.targets import TARGETS
from asspace.model.wrappers import WrapperKind, WrapperSpace
from asspace.workspace.compiler_flags import compiler_options
from asspace.workspace.errors import UsageError, unknown
from asspace.workspace.languages import BY_NAME
from asspace.workspace.selection import rule_name
from asspace.workspace.settings import BRANCHES, branches_name, definition, severity_name, standard_name, target_name

_OTHER_SPELLINGS = {
    "opencl-c": "opencl",
    "opencl c": "opencl",
    "cl": "opencl",
    "clcpp": "clc++",
    "cpp": "c++",
    "host": "c++",
}


def _accepted_by(parse: Callable[[Any], object]) -> AfterValidator:
    def validate(value: Any) -> Any:
        parse(value)
        return value

    return AfterValidator(validate)


def _severity(name: object) -> object:
    return severity_name(name) if isinstance(name, str) else name


def _language(name: str) -> str:
    plain = _OTHER_SPELLINGS.get(name.lower(), name.lower())
    if plain not in BY_NAME:
        raise UsageError(unknown("language", name, list(BY_NAME)))
    return plain


def _qualified_name(name: str) -> str:
    if not all(part.isidentifier() for part in name.removeprefix("::").split("::")):
        raise UsageError(f"'{name}' is not a C++ name; write it with its namespaces and without template arguments")
    return name


def _expression(text: str) -> str:
    from asspace.frontends.c.closed import from_text
    from asspace.ir.graph import BuildConstant

    if from_text(text, BuildConstant) is None:
        raise UsageError(f"'{text}' is not a C expression over integers; use names, numbers, operators, min and max")
    return text


def _size(size: object) -> object:
    if type(size) not in (int, str) or (isinstance(size, int) and size < 1):
        raise UsageError(f"expected a positive number or an expression in quotes, not {size!r}")
    return _expression(size) if isinstance(size, str) else size


def _sizes(value: object) -> object:
    sizes = value if isinstance(value, list) else [value]
    if not 1 <= len(sizes) <= 3:
        raise UsageError(f"expected one to three sizes, not {len(sizes)}")
    return sizes


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Standard = Annotated[str, AfterValidator(standard_name), Field(examples=["auto", *STANDARDS])]
_Standards = Annotated[list[_Standard], BeforeValidator(_as_list, json_schema_input_type=list[_Standard] | _Standard)]
_Target = Annotated[str, AfterValidator(target_name), Field(examples=list(TARGETS))]
_Language = Annotated[str, AfterValidator(_language), Field(examples=list(BY_NAME))]
_Branches = Annotated[str, AfterValidator(branches_name), Field(examples=list(BRANCHES))]
_Define = Annotated[str, _accepted_by(definition)]
_Rule = Annotated[str, AfterValidator(rule_name)]
_Severity = Annotated[Literal["error", "warning"], BeforeValidator(_severity)]
_Options = Annotated[str, _accepted_by(lambda options: compiler_options(options, ""))]
_Size = Annotated[int | str, BeforeValidator(_size)]
_Sizes = Annotated[list[_Size], BeforeValidator(_sizes, json_schema_input_type=list[_Size] | _Size)]
_Condition = Annotated[str, AfterValidator(_expression)]


class _Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, defer_build=True, alias_generator=lambda name: name.replace("_", "-")
    )


class WrapperEntry(_Table):
    """A name from an absent header, and the part of SYCL's library that it stands for."""

    kind: WrapperKind = Field(description="What it is.")
    space: WrapperSpace = Field("generic", description="The space that it claims by default, or that it names.")
    space_argument: int | None = Field(None, ge=1, description="Which template argument of a class names the space.")


class KernelEntry(_Table):
    """What holds for every launch of a kernel."""

    group_size: _Sizes = Field([], description="The size of the work-group: for each dimension a number or a name.")
    sub_group_size: int | None = Field(None, ge=1, description="The size of a sub-group, warp or wavefront.")
    assume: list[_Condition] = Field([], description="C expressions over the kernel's arguments and macros.")


class Layer(_Table):
    std: _Standards = Field([], description="The standards to check under.")
    target: _Target | None = Field(None, description="The device's architecture.")
    extensions: list[str] = Field([], description="Extensions and features to turn on (+name) or off (-name).")
    include: list[str] = Field([], description="Folders to search for includes, as by -I.")
    define: list[_Define] = Field([], description="Macros, as by -D.")
    undefine: list[str] = Field([], description="Macros to undefine, as by -U.")
    prelude: list[str] = Field([], description="Files that the host puts in front, as by -include.")
    options: _Options = Field("", description="An option string as it is passed to clBuildProgram.")
    variants: list[list[_Define]] = Field([], description="Sets of defines; a file is checked once with each.")
    branches: _Branches | None = Field(None, description="Check all #if branches, or only those of the given macros.")
    select: list[_Rule] | None = Field(None, description="The rules or families to report, 'default' or 'all'.")
    ignore: list[_Rule] = Field([], description="Rules or families not to report.")
    severity: dict[_Rule, _Severity] = Field({}, description="The severity of a rule or family.")
    fail_on: _Severity | None = Field(None, description="The least severity that fails the run, as by --fail-on.")
    compile_commands: str | None = Field(None, description="compile_commands.json or its folder, as by -p.")
    wrappers: dict[Annotated[str, AfterValidator(_qualified_name)], WrapperEntry] = Field(
        {}, description="Wrappers of SYCL's library whose headers are absent, by their qualified names."
    )
    kernels: dict[Annotated[str, AfterValidator(_qualified_name)], KernelEntry] = Field(
        {}, description="What holds for every launch of a kernel, by the kernel's name."
    )


class Override(Layer):
    """Settings for some of the files."""

    files: list[str] = Field(description="The files that these settings apply to, as .gitignore patterns.")
    language: _Language | None = Field(None, description="The language of these files, whatever their names say.")


class Configuration(Layer):
    """asspace.toml, or [tool.asspace] in pyproject.toml. Paths and patterns are relative to that file."""

    exclude: list[str] = Field([], description="Files and folders to leave out, as .gitignore patterns.")
    baseline: str | None = Field(None, description="A file of known findings, written by --write-baseline.")
    overrides: list[Override] = Field([], description="Applied in order to the files that they match.")


def validate(table: object, prefix: tuple[str, ...]) -> Configuration:
    """Validates a table or raises a `UsageError`. `prefix` has the keys that lead to the table in its file."""
    try:
        return Configuration.model_validate(table)
    except ValidationError as error:
        # A misspelt key explains the missing one, so it comes first.
        first = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
        place = [step for step in first["loc"] if step != "[key]"]
        if first["type"] == "extra_forbidden":
            key = str(place.pop())
            entry = WrapperEntry if "wrappers" in place else KernelEntry if "kernels" in place else None
            model = entry or (Override if place else Configuration)
            complaint = unknown("key", key, [str(field.alias) for field in model.model_fields.values()])
        elif first["type"] == "value_error":
            complaint = str(first["ctx"]["error"])
        elif first["type"] == "missing":
            complaint = "this key is required"
        elif first["type"] in ("model_type", "dict_type"):
            complaint = f"expected a table, not {first['input']!r}"
        else:
            complaint = f"{first['msg'].replace('Input should be', 'expected')}, not {first['input']!r}"
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in (*prefix, *place))
        raise UsageError(f"{where[1:]}: {complaint}" if where else complaint) from error
