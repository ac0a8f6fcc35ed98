"""What UroCall speaks of, and the protocols that a test and a reader implement."""
