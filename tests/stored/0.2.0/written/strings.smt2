; uhatsmt alphabet: a, b
(set-logic QF_LRA)
(declare-const x_1_1 Real)
(declare-const x_2_1 Real)
(assert (and (>= (* (- 1.0) x_1_1) 0.0) (>= (* (- 1.0) x_2_1) 0.0)))
(check-sat)
