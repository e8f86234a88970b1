; uhatsmt alphabet: a, b
(declare-const x_1_1 Real)
(declare-const x_2_1 Real)
(assert (distinct x_1_1 x_2_1))
(check-sat)
