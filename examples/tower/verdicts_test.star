"""Guards what the study found. A change to the model or to a design that undoes it fails here."""

load("assert.star", "assert")

def verdict(design, bias)!:
    study = try stav.eval("study.stav")
    model = try stark.open("tower.stark")
    rows = try model.verify("always_holds", params = study["designs"][design] | {"BIAS": bias})
    return rows[0]["verdict"]

def test_the_tower_of_today_falls_to_a_bias_of_one_metre()!:
    assert.eq(try verdict("today", 0.5), "true")
    assert.eq(try verdict("today", 1), "false")

def test_the_cautious_design_withstands_two()!:
    assert.eq(try verdict("cautious", 2), "true")
