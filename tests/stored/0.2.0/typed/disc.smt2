(declare-const x_1_1 Real)
(declare-const x_2_1 Real)
(assert (< (+ (abs x_1_1) (abs x_2_1)) 1))
