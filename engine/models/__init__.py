"""The model file, the lab's library of models, and the trees that most of them hold."""
