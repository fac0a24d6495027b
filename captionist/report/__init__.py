"""Shows a run: the HTML report, and pictures of attention."""
