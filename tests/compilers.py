"""The C and C++ compilers that the tests call as `cc` and `c++`."""

from tallygate.sim.programs import Tool

COMPILERS = Tool("GCC", ("cc", "c++"), "cxx-compiler", "build-essential (apt) or gcc-c++ (dnf)")
