"""Programs in normal form, whatever the length."""
