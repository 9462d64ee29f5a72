"""Small widgets that know nothing of projects, threads or runs."""
