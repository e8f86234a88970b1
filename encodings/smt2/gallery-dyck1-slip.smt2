; gallery-dyck1-slip (Dyck-1 by two averages), at length 1. Written by scripts/regenerate_encodings.py.
; uhatsmt equiv ../encodings/gallery/dyck1_slip.uhat ../encodings/gallery/dyck1.ltl
; x_P_C is coordinate C of (symbol) at position P; sat means refuted.
(set-info :status sat)
(set-logic QF_LRA)
(declare-const x_1_1 Real)
(assert (let ((t5 (> x_1_1 0.0)))
(let ((t7 (ite (not t5) 1.0 0.0)))
(let ((t8 (ite t5 1.0 0.0)))
(let ((t9 (+ t8 (* (- 1.0) t7))))
(let ((t10 (> t9 0.0)))
(let ((t12 (+ t7 (* (- 1.0) t8))))
(let ((t13 (> t12 0.0)))
(let ((t15 (and (not t10) (not t13))))
(let ((t16 (and (not t10) t15)))
(not t16)))))))))))
(check-sat)
