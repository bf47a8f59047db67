"""The shared clock: estimating it, pinging for it and smoothing it. No I/O."""
