"""How indexes and conditions depend on the work-item."""
