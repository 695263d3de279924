"""The parts of the `fused` method: kinds of evidence, the network that weighs them, and how it learns."""
