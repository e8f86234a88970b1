"""Models over tokens, at one length: the words are split into cubes on which the answer is constant.

1. In the first layer, a head's winner is a cube: that letter is there, and no better one is. So each position has a
   table of states.
2. The last layer is computed only where it is read. A cube is split at a letter only while a state that could win
   depends on it. With mean pooling and a linear read-out, splitting stops once bounds on the mean settle the class.
3. Outputs are compared at each letter alone. The cubes on which they differ overlap, and are counted through an
   automaton for their union.
4. Where cubes do not pay, words are listed in batches (batches.py). That is also a strategy of its own, as the floor.
5. A softmax head has no winner. One round of them is settled by sums (sums.py) or by bounds (bounding.py), and the
   words of any other such model are listed, through forward.py.
"""
