"""The form that every language is lowered to, and its meaning."""
