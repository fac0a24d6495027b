"""Projects: making, configuring and upgrading them, and reading their past runs."""
