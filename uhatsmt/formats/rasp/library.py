"""The names that every RASP program may use. They mean what they mean in the authors' library."""

LIBRARY = """
full_s = select(0, 0, ==);

def has_focus(selector) { return selector_width(selector) > 0; }
def count(values, wanted) { return selector_width(select(values == wanted, True, ==)); }
def contains(values, wanted) { return count(values, wanted) > 0; }
def average(values) { return aggregate(full_s, values); }
def max(first, second) { return second if first <= second else first; }
def min(first, second) { return second if first >= second else first; }

def load_from_location(values, place) { return aggregate(select(indices, place, ==), values); }
def shift(values, distance, filler) { return aggregate(select(indices + distance, indices, ==), values, filler); }

def _mark_without(values, wanted, rivals) {
    return values == wanted and not has_focus(rivals and select(values, wanted, ==));
}
def mark_first_instance(values, wanted) { return _mark_without(values, wanted, select(indices, indices, <)); }
def mark_last_instance(values, wanted) { return _mark_without(values, wanted, select(indices, indices, >)); }
def select_from_first(values, wanted) { return select(mark_first_instance(values, wanted), True, ==); }
def select_from_last(values, wanted) { return select(mark_last_instance(values, wanted), True, ==); }

def _earlier_copies(values) { return selector_width(select(values, values, ==) and select(indices, indices, <)); }
def sort(values, keys) {
    rank = selector_width(select(keys, keys, <)) + _earlier_copies(keys);
    return aggregate(select(rank, indices, ==), values);
}
def select_next_identical(values) {
    copies = _earlier_copies(values);
    return select(values, values, ==) and select(copies, copies + 1, ==);
}
"""
