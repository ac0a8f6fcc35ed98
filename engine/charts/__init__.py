"""Charts as plain data, drawn by one renderer for the screen and one for the PDF."""
