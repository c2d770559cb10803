"""The PyTorch definitions, imported only to train, to export or to use a GPU."""
