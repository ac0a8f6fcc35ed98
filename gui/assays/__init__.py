"""What belongs to one test in the window, a folder each."""
