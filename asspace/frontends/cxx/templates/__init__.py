"""Binding, deducing and instantiating templates."""
