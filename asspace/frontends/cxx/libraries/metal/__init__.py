"""The model of Metal's attributes and standard library."""

from asspace.frontends.cxx.libraries.metal.plugin import MetalLibrary

LIBRARY = MetalLibrary
