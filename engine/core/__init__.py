"""What every layer needs: errors, jobs, options, folders, the clock and array types."""
