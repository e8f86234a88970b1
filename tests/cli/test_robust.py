from support.paths import ENCODINGS


def test_a_radius(cli):
    proved = cli("robust", "G(x > 0)", "[1, 2]", "--radius", "1/2", "--json", "--cross-check")
    assert (proved.status, proved.json["lengths"], proved.json["confirmed"]) == (0, [2], [2])
    refuted = cli("robust", "G(x > 0)", "[1, 2]", "--radius", "1", "--json", "--trace", "--cross-check")
    assert (refuted.status, refuted.json["witness"]["word"], refuted.json["confirmed"]) == (1, [["0"], ["2"]], [2])
    assert refuted.json["witness"]["changes"] == [{"position": 1, "input": "x", "old": "1", "new": "0"}]
    assert [trace["accepted"] for trace in refuted.json["trace"]] == [True, False]


def test_no_radius(cli):
    result = cli("robust", "G(x > 0)", "[1, 2]", "--json", "--tolerance", "0.2")
    assert (result.status, result.json["safe_radius"], result.json["unsafe_radius"]) == (0, "4/5", "1")
    assert cli("robust", "G(x > 0)", "[1, 2]", "--tolerance", "0").status == 2


def test_ties(cli):
    result = cli("ties", ENCODINGS / "double.uhat", "--json", "--trace")
    assert (result.status, result.json["witness"]["rules"]) == (1, [{"layer": 1, "tie": "rightmost"}])
    assert len({trace["accepted"] for trace in result.json["trace"]}) == 2
