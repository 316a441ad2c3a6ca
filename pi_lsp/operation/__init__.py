"""The parts that all operations share: parameters, the registry, and the caller that runs them."""
