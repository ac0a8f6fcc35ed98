"""PDF, Excel and the lab-system export."""
