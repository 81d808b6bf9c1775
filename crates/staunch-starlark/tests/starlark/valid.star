"""Settles the orders of a day."""

load("shop.star", "stock", price_of = "price",)

errors = error_tags("Empty", 'Unknown')  # the tags
LIMITS = {"low": 0x10, "high": 1e3, b"raw": (1,), r"\d": -0.5}

def cost(item, count = 1, *rest, strict, **notes)!:
	if not item or count < 1:
		return errors.Empty
	elif item not in stock:
		return errors.Unknown(message = "no %s" % item[:9:2])
	else: pass
	defer print("priced", *rest, **notes)
	errdefer print(try fetch(item))
	return count * price_of(item) if strict else 0

def settle(orders):
    total, seen = 0, []
    for item, count in orders:
        total += cost(item, count, strict = True) catch e:
            if e.tag == errors.Empty: continue
            seen[len(seen) - 1] = e; break
        [seen, total] = seen + [item], \
            total | ~1 << 2
    return {key: [n for n in (fetch(key) catch []) if n] for key in sorted(seen, key = lambda s, by = 1: s * by)}

first = cost("tea", strict = False) catch e:
    if e.extra: recover 1
    recover 0
second = cost("jam", strict = False) catch e: recover first
(try fetch(second)).close()
