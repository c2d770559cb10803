"""The model folder, and running what it holds."""
