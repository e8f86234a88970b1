; strings-last (The last symbol), at length 3. Written by scripts/regenerate_encodings.py.
; uhatsmt equiv ../encodings/strings/last.uhat ../encodings/strings/last.ltl -n all
; x_P_C is coordinate C of (symbol) at position P; sat means refuted.
(set-info :status unsat)
(set-logic QF_LRA)
(declare-const x_1_1 Real)
(declare-const x_2_1 Real)
(declare-const x_3_1 Real)
(assert (let ((t14 (> x_3_1 0.0)))
(let ((t20 (ite (not t14) 1.0 0.0)))
(let ((t21 (> t20 0.0)))
(let ((t22 (and t21 t14)))
(let ((t24 (and (not t14) (not t21))))
(let ((t27 (and (not t22) (not t24))))
(not t27))))))))
(check-sat)
