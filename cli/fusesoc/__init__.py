"""A FuseSoC library that holds one generator. Run as a module, this prints its folder."""
