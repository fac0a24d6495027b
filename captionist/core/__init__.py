"""What every stage shares: params, paths, errors, files, and the one image loader."""
