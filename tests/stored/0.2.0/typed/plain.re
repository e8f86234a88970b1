(a b*)+ | b b
