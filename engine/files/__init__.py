"""From bytes to grids of cells, and safely back to disk."""
