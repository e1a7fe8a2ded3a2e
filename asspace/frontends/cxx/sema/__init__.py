"""Lookup, overloads and conversions: types each expression, states the sites, and builds the typed tree."""
