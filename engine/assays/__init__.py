"""The tests, a folder each. They never import one another."""
