"""Studies of how a test performs in a lab, from its own results."""
