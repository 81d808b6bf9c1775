"""For each design and each length of attack: how large a bias does the tower withstand?"""

def margins(study)!:
    model = try stark.open("tower.stark")
    rows = []
    for name, design in study["designs"].items():
        found = try model.margin(
            "always_holds",
            "BIAS",
            0,
            4,
            tolerance = 0.05,
            params = design,
            sweep = {"HOURS": study["attack_hours"]},
            max_samples = study["max_samples"],
        )
        for row in found:
            rows.append({
                "design": name,
                "hours": row["HOURS"],
                "safe": row["last_true"],
                "unsafe": row["first_false"],
            })
    return rows

def main()!:
    study = try stav.eval("study.stav")
    print(csv.encode(try margins(study)).strip())

try main()
