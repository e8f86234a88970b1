; strings-first (The first symbol), at length 3. Written by scripts/regenerate_encodings.py.
; uhatsmt equiv ../encodings/strings/first.uhat ../encodings/strings/first.ltl -n all
; x_P_C is coordinate C of (symbol) at position P; sat means refuted.
(set-info :status unsat)
(set-logic QF_LRA)
(declare-const x_1_1 Real)
(declare-const x_2_1 Real)
(declare-const x_3_1 Real)
(assert (let ((t12 (> x_1_1 0.0)))
(let ((t18 (ite (not t12) 1.0 0.0)))
(let ((t21 (> t18 0.0)))
(let ((t22 (and t21 t12)))
(let ((t24 (and (not t12) (not t21))))
(let ((t27 (and (not t22) (not t24))))
(not t27))))))))
(check-sat)
