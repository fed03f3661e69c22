"""Our own searches over our networks, and the generator that they make."""
