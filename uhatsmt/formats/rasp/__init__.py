"""`.rasp` files. Reading one runs its functions, lists and loops, and leaves the steps of its sequences."""
