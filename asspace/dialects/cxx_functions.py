"""The functions of C's, C++'s and the GPU languages' headers that are known to hide no barrier, or likely to.

Each pattern matches a name with its qualifiers, as it is written.
"""

import re
from typing import Final

_STANDARD: Final = r"(?:(?:cuda::)?std::|(?:cl::)?sycl::(?:\w+::)*|c10::(?:cuda|hip)::compat::|thrust::|metal::)?"
_MATH: Final = """a?(?:sin|cos|tan)(?:h|pi)? atan2 exp(?:2|10|m1)? log(?:2|10|1p|b)? ilogb pow[nr]? r?sqrt r?cbrt
    r?hypot r?norm[34]d normcdf(?:inv)? erfc?(?:inv|x)? [lt]gamma ceil floor trunc l{0,2}(?:round|rint) nearbyint
    fabs l{0,2}abs dot cross length normalize distance
    fmod remainder fdim fma mad fdivide copysign ldexp scalbl?n nextafter saturate clamp lerp recip rcp sign(?:bit)? nan
    is(?:nan|inf|finite|normal) popcount clz ctz mul_hi u?mulhi mul24 mad24 gcd lcm countl_zero countr_zero bit_ceil"""
_CONVERSIONS: Final = r"bit_cast|(?:float|int|uint|double|longlong)_as_\w+|make_(?:[a-z]+[1-4]|bfloat162|\w+Complex)"

EXTREMUM: Final = re.compile(rf"{_STANDARD}(?:f|u|ll|ull)?(min|max)f?")
PURE: Final = re.compile(
    rf"""{_STANDARD}(?:(?:h2?)?(?:{"|".join(_MATH.split())})f?|{_CONVERSIONS})
      | (?:cu|hip)C(?:real|imag|add|sub|mul|div|abs|fma)f? | (?:cu|hip)Conjf?
      | __builtin_(?:popcount|clz|ctz|ffs|bswap|isnan|isinf|fabs|fma|huge_val|inf|nan)\w*
      | (?:at|c10)::(?:Half|BFloat16|Float8_\w+|convert|ceil_div|round_up|_isnan)
      | (?:(?:cuda::)?std|at|metal)::numeric_limits::\w+ | cuda::(?:ceil_div|round_up)
      | glm::(?!modf|frexp|decompose|value_ptr)\w+""",
    re.VERBOSE,
)
"""The result of one of these depends on its arguments alone."""
PLAIN: Final = re.compile(
    rf"""{_STANDARD}(?:frexp|modf|remquo|sincos(?:pi)?|swap|exchange|make_pair|make_tuple|tie|memcpy|memset|printf)f?
      | (?:cuda::)?std::get | __builtin_(?:memcpy|memset|prefetch) | glm::\w+
      | (?:at::native::)?fast(?:Specialized)?AtomicAdd | [A-Z_]*(?:KERNEL|DEVICE)_ASSERT(?:_MSG)?
      | (?:cu|hip|roc)rand(?:_\w+|4)? | (?:tex|surf)(?:[123]D|Cubemap)\w* | clock(?:64)?""",
    re.VERBOSE,
)
"""One of these changes only its arguments and what they point to."""
FUNCTOR: Final = re.compile(
    r"""(?:::)?(?:(?:hip)?cub::(?:Sum|Difference|Division|Max|Min|ArgMax|ArgMin|Equality|Inequality)
      | (?:(?:cuda::)?std|cuda|thrust|rocprim|(?:cl::)?sycl)::(?:plus|minus|multiplies|divides|modulus|negate|maximum
        |minimum|(?:less|greater)(?:_equal)?|(?:not_)?equal_to|(?:bit|logical)_(?:and|or|xor|not)))(?:<.*>)?""",
    re.VERBOSE,
)
"""An object of one of these classes is a pure function."""
PROTOCOL: Final = re.compile(
    r"^(?!.*(?:shfl|shuffle|ballot|elect_one)).*(?:sync|wait|arrive|barrier|acquire|release)", re.IGNORECASE
)
"""An unknown function with such a name may order some warps even where others do not call it. A shuffle orders none."""
COLLECTIVE: Final = re.compile(
    r"(?:block|group|cta)_?(?:all_?)?(?:reduce|scan|sum|max|min|prefix|broadcast)|(?:reduce|scan|sum)_?(?:block|group)",
    re.IGNORECASE,
)
"""An unknown function with such a name may hide a barrier, even if it only takes numbers and gives a value."""
