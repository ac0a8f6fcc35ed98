"""The model file, and the lab's library of models."""
