"""What every stage shares: the params, the paths of its files, and how it is run."""
