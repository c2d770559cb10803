"""The ESM-2 encoder: weights, windows, batching and stored embeddings."""
