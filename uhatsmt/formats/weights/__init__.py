"""Trained encoders from safetensors and npz files."""
