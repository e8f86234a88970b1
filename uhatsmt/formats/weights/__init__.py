"""Trained networks: from safetensors and npz files, from Hugging Face folders, and from live models."""
