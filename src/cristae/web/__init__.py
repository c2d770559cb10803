"""The HTML report, and the local page that serves it."""
