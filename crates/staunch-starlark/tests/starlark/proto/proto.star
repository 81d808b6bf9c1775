load("assert.star", "assert", "freeze")

shop, legacy = proto.file("shop.proto"), proto.file("legacy.proto")
Order = shop.Order

def full():
    return Order(id = -1, items = [{"name": "nail", "count": 2}], taxes = {"b": 2, "a": 0}, state = "PAID", token = b"\xff", weight = 0.5)

def test_fields():
    order = full()
    order.items[0].count += 1
    order.codes.append(7)
    assert.eq([type(order), type(order.codes), type(order.taxes)], ["proto.Message", "proto.repeated<int32>", "proto.map<string, int32>"])
    assert.eq((order.items[-1].count, list(order.codes), order.state, order.state.number), (3, [7], shop.State.PAID, 1))
    assert.eq((list(order.taxes), dict(order.taxes), "z" in order.taxes), (["a", "b"], {"a": 0, "b": 2}, False))
    assert.eq(str(Order(id = 1, state = 1, taxes = {"b": 1, "a": 2})), 'shop.Order(id=1, taxes={"a": 2, "b": 1}, state=State.PAID)')
    assert.eq(dir(shop), ["Order", "State"])

def test_presence():
    order = Order(id = 0, weight = 0, token = b"t")
    order.card = "c"
    assert.eq([proto.has(order, name) for name in ("id", "weight", "token", "card", "codes")], [False, True, False, True, False])
    order.weight = None
    assert.eq((order, order.parent.id, legacy.Note().text), (Order(card = "c"), 0, "none"))

def test_a_message_is_always_valid():
    assert.fails(lambda: Order(id = "1"), "in field id: got string, want int")
    assert.fails(lambda: Order.Item(count = -1), "-1 out of range")
    assert.fails(lambda: Order(stat = 1), "did you mean .state")
    assert.fails(lambda: Order(state = 5), "5 is no value of shop.State")
    assert.fails(lambda: Order(parent = Order.Item()), "got shop.Order.Item, want shop.Order")
    assert.fails(lambda: Order(taxes = {1: 1}), "converting map key: got int, want string")
    assert.fails(lambda: Order(items = Order(codes = [1]).codes), "repeated field has wrong type")
    assert.fails(lambda: Order().codes.append(None), "got NoneType, want int")

def test_sharing_and_freezing():
    first = Order(codes = [1])
    second, copy = Order(codes = first.codes), Order(first)
    first.codes[0] = 2
    assert.eq((second.codes[0], copy.codes[0]), (2, 1))
    assert.fails(lambda: proto.set_field(first.parent, "id", 1), "frozen message")
    assert.fails(lambda: freeze(first).items.append({}), "frozen")

def test_extensions():
    note = legacy.Note()
    proto.set_field(note, legacy.priority, 3)
    again = proto.unmarshal(legacy.Note, proto.marshal(note))
    assert.eq((proto.has(again, legacy.priority), proto.get_field(again, legacy.priority), str(legacy.priority)), (True, 3, "legacy.priority"))
    assert.fails(lambda: proto.has(Order(), legacy.priority), "no field of shop.Order")

def test_encodings():
    assert.eq(proto.unmarshal(Order, proto.marshal(full())), full())
    assert.eq(proto.unmarshal_text(Order, proto.marshal_text(full())), full())
    assert.eq(proto.marshal(Order(taxes = {"b": 2, "a": 1})), b"\x1a\x05\x0a\x01a\x10\x01\x1a\x05\x0a\x01b\x10\x02")
    assert.eq(proto.unmarshal_text(Order, "taxes { key: '{' value: 1 } # {").taxes["{"], 1)
    newer = b"\x20\x09\xf8\x01\x05"
    assert.eq(proto.marshal(proto.unmarshal(Order, newer)), newer)

def test_hostile_messages():
    ring = Order()
    ring.parent = ring
    assert.eq(str(ring), "shop.Order(parent=...)")
    assert.fails(lambda: proto.marshal(ring), "holds itself")
    assert.fails(lambda: proto.unmarshal_text(Order, "parent {" * 100000), "nested more than 100")
    assert.fails(lambda: proto.unmarshal(Order, b"\x2a\x7f"), "proto.unmarshal: ")
