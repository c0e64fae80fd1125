"""Plans for noise that comes in bursts, in which probes take turns."""
