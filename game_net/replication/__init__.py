"""Both ends of keeping a world in step: changes, baselines, inputs and rewind."""
