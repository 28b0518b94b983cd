"""LiteQS under homomorphic encryption (docs/fhe.md). Only `tinyhors fhe` is public."""
