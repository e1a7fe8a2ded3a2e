"""The model of SYCL's library."""

from asspace.frontends.cxx.libraries.sycl.plugin import SyclLibrary

LIBRARY = SyclLibrary
