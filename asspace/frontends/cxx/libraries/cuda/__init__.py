"""CUDA and HIP, as a plug-in to the C++ front end."""

from asspace.frontends.cxx.libraries.cuda.plugin import CudaLibrary

LIBRARY = CudaLibrary
