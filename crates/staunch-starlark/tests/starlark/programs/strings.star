# Strings on both sides of the length that fits in a word, and those that are not UTF-8.
load("assert.star", "assert", "freeze")

def test_every_way_to_make_a_string_gives_the_same_key():
    text = "abcdefghijklmnop"
    for length in range(len(text)):
        whole = text[:length]
        ways = ["".join(whole.elems()), "%s" % whole, "{}".format(whole), (whole + "x")[:-1], whole.upper().lower()]
        ways += [whole[:cut] + whole[cut:] for cut in range(length)] + [(whole * 3)[2 * length:]]
        assert.eq({way: 0 for way in ways}, {whole: 0})

def test_appending_is_not_seen_by_others():
    text, seen = "a" * 100, {}
    for n in range(300):
        seen[text] = n
        alias = text
        text += "b"
        text += "c"
        assert.eq(len(alias) + 2, len(text))
    assert.eq(seen["a" * 100 + "bc" * 299], 299)
    text += text
    assert.eq(text, ("a" * 100 + "bc" * 300) * 2)

def test_appending_in_a_place_is_not_seen_by_others():
    start = "a" * 300
    captured, items, table, seen = start + "", [0, start + ""], {"key": start + ""}, []
    read = lambda: captured
    for n in range(30):
        captured += "b"
        items[-1] += "b"
        key = "key"
        table[key] = table[key] + "b"
        if n % 3 == 0:
            seen.append((n, [read(), items[1], table["key"]]))
    for n, texts in seen:
        assert.eq(texts, [start + "b" * (n + 1)] * 3)
    items[1] += items[1]
    assert.eq(items[1], (start + "b" * 30) * 2)

def test_appending_changes_only_the_place_that_is_assigned():
    text = "a" * 300
    table = {1: text + "1", 2: text + "2"}
    table[1] = table[2] + "x"
    table[3] = table[2] + "y"
    assert.eq(table, {1: text + "2x", 2: text + "2", 3: text + "2y"})
    key = "a" * 299 + "a"
    table = {text: key}
    key += "b"
    table[key] = key
    assert.eq(table, {text: text, text + "b": text + "b"})

def test_appending_that_fails_changes_nothing():
    items = ["a" * 300]

    def append(more):
        items[0] += more

    assert.fails(lambda: append(1), "unknown binary op")
    assert.fails(lambda: [append("b") for _ in items], "during iteration")
    freeze(items)
    assert.fails(lambda: append("b"), "frozen list")
    assert.eq(items, ["a" * 300])

def test_cases_and_hashes_of_ascii_and_beyond():
    assert.eq([(s.islower(), s.isupper(), s.istitle()) for s in ("a1", "É1", "Éa", "1")], [(True, False, False), (False, True, True), (False, False, True), (False, False, False)])
    assert.eq(["aÉ".upper(), "AÉ".lower(), "az{`".upper(), "é ".rstrip(), "aé".rstrip("é")], ["AÉ", "aé", "AZ{`", "é", "a"])
    assert.eq([hash(s) for s in ("", "ab", "aé", "😀")], [0, 97 * 31 + 98, 97 * 31 + 0xe9, 0xd83d * 31 + 0xde00])

def test_appending_forgets_the_hash():
    text = "a" * 20
    assert.true(text not in {n: 0 for n in range(20)})
    text += "b"
    assert.true(text in {"a" * 20 + "b": 0})

def test_searching():
    haystack = "a" * 100 + "b"
    assert.eq([haystack.find("aab"), haystack.rfind("aa"), haystack.find("ba"), haystack.count("aaa")], [98, 98, -1, 33])
    assert.eq(["aaa".rsplit("aa"), "aaa".split("aa")], [["a", ""], ["", "a"]])
    assert.eq(["é".replace("", "-"), "abc".replace("", "-", 2), "aaa".replace("a", "", 0)], ["-é-", "-a-bc", "aaa"])
    assert.eq("a\u00a0b\u2003 c".split(), ["a", "b", "c"])
    assert.eq(("éaé".strip("é"), "xay".strip("xy" * 40), "è".strip("é")), ("a", "a", "è"))
    assert.eq([",".join(["", ""]), "--".join(["a", ""]), ",".join([""])], [",", "a--", ""])

def test_a_cut_character():
    cut = "é"[:1]
    assert.eq((repr(cut), list(cut.codepoints()), cut + "é"[1:]), ('"\\xc3"', ["\ufffd"], "é"))
    assert.eq((cut + " ").strip(), cut)

def test_mistakes():
    assert.fails(lambda: "%5d" % 1, "no flags, widths or precisions")
    assert.fails(lambda: "100%" % (), "incomplete format")
    assert.fails(lambda: "%(a)s" % (1,), "requires a mapping")
    assert.fails(lambda: "{:>5}".format(1), "format spec features not supported")
    assert.fails(lambda: "a".index("b"), "^index: substring not found")

def test_a_sum_of_several_grows_its_variable_and_no_other():
    start = "a" * 300
    text, box = start, [start]
    for n in range(2):
        before = text
        text = text + "<" + str(len(text)) + ">"
        box[0] = box[0] + "<" + str(len(box[0])) + ">"
    assert.eq([text, box[0], before, len(start)], [start + "<300><305>"] * 2 + [start + "<300>", 300])
    text = text + text + text
    assert.eq(len(text), 930)

def test_a_sum_of_several_that_fails_changes_nothing():
    box = ["a" * 300]

    def grow(last):
        box[0] = box[0] + "b" + last

    def grow_more(middle):
        box[0] = box[0] + "b" + middle + "c"

    assert.fails(lambda: grow(1), "string \\+ int")
    assert.fails(lambda: grow_more([]), "string \\+ list")
    assert.eq(box, ["a" * 300])

def test_searching_a_short_text():
    assert.eq(["abab".find(s) for s in ("ab", "ba", "abab", "bb", "ababa")], [0, 1, 0, -1, -1])
    assert.eq(["\u00a0 a \u2003 ".strip(), "xyéyx".strip("xy"), "\x7fa".lstrip("\x7f"), "xx".rstrip("x")], ["a", "é", "a", ""])
    assert.eq(["%e" % 1.5, "%E" % -2.5e-300, str(-1.2345678901234567e-100), str(1e21)], ["1.500000e+00", "-2.500000E-300", "-1.2345678901234567e-100", "1e+21"])
