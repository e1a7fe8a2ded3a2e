"""The names by which a host asks whether one side can reach the other's memory."""

from typing import Final, NamedTuple

from asspace.model.allocations import DEVICE, PAGEABLE

DECISIVE: Final = {
    "cudaDevAttrPageableMemoryAccess": PAGEABLE,
    "hipDeviceAttributePageableMemoryAccess": PAGEABLE,
    "CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS": PAGEABLE,
    "pageableMemoryAccess": PAGEABLE,
    "usm_system_allocations": PAGEABLE,
    "usm_system_allocator": PAGEABLE,
    "hipDeviceAttributeIsLargeBar": DEVICE,
    "isLargeBar": DEVICE,
}
"""Each query, with the kind of memory that the other side can reach if and only if the answer is yes."""
QUERIES: Final = DECISIVE | {
    "cudaDevAttrPageableMemoryAccessUsesHostPageTables": PAGEABLE,
    "hipDeviceAttributePageableMemoryAccessUsesHostPageTables": PAGEABLE,
    "CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES": PAGEABLE,
    "pageableMemoryAccessUsesHostPageTables": PAGEABLE,
    '"xnack+"': PAGEABLE,
    "hipDeviceAttributeIntegrated": DEVICE,
    "integrated": DEVICE,
}
"""`DECISIVE`, and the queries where yes shows that the memory is reachable but no shows nothing."""


class Queried(NamedTuple):
    """The kinds of memory for which the host has asked whether the other side can reach them."""

    on_the_way: frozenset[str] = frozenset()
    """The kinds that this function, one of its callers or one of their callees asks about."""
    anywhere: frozenset[str] = frozenset()
    """The kinds that any function asks about. It may have left the answer in a flag."""
