"""What all operations share: their parameters, their registry, and the caller that runs them."""
