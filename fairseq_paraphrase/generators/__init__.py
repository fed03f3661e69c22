"""What writes candidates: the interface that ``rewriting`` uses, and our implementation of it."""
