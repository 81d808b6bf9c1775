# Strings on both sides of the length that fits in a word, and those that are not UTF-8.
load("assert.star", "assert")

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
