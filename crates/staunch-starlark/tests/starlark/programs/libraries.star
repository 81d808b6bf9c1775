load("assert.star", "assert")

def test_json():
    assert.eq(json.encode({"é": "\"\\\n\x01\u2028", "a": [1.0, 1e100], "long key": None}), '{"a":[1.0,1e+100],"long key":null,"é":"\\"\\\\\\n\\u0001\\u2028"}')
    assert.eq(json.decode(r' ["\ud83d\ude00\ud800\u00e9\/", {"a": 1, "a": 2}, 1E2, -0.5] '), ["😀\ufffdé/", {"a": 2}, 100.0, -0.5])
    for wrong in ("1.", "1.e3", "1e999", "-", '"\\u12"', "{1: 2}", "nul", "", "[1]]", '"\\'):
        assert.eq(json.decode(wrong, "wrong"), "wrong")
    assert.eq(json.indent(' [ [], {}, "],", {"a" : 1.50} ] ', indent = "["), '[\n[[],\n[{},\n["],",\n[{\n[["a": 1.50\n[}\n]')
    shared = [1]
    assert.eq(json.encode([shared, shared, time.minute]), '[[1],[1],"1m0s"]')

def test_math():
    assert.eq([math.floor(-1e20), math.ceil(1 << 80), math.log(8, 2), math.gamma(5)], [-100000000000000000000, 1 << 80, 3.0, 24.0])

def test_durations():
    texts = ["0s", "1ns", "1.5µs", "2.001ms", "59.5s", "1m0s", "-1h0m0.000000001s", "2562047h47m16.854775807s"]
    assert.eq([str(time.parse_duration(text)) for text in texts], texts)
    assert.eq((-time.second // time.minute, time.parse_duration(".5h1us").minutes > 30), (-1, True))
    assert.fails(lambda: time.hour * (1 << 40), "duration out of range")
    assert.fails(lambda: time.parse_duration("1x"), 'unknown unit "x"')
    assert.fails(lambda: time.parse_duration("9" * 60 + "h"), "invalid duration")

def test_layouts():
    when = time.time(year = 2020, month = 1, day = 1, nanosecond = 5000000, location = "Europe/Paris")
    layout = "Mon Monday Jan January 2 _2 02 __2 002 06 1 01 15 3 03 4 5.000 5.999999 pm MST -07 -07:00:00 Z0700 _2006 Janet"
    assert.eq(when.format(layout), "Wed Wednesday Jan January 1  1 01   1 001 20 1 01 00 12 12 0 0.005 0.005 am CET +01 +01:00:00 +0100 _2020 Janet")
    for layout in ("Mon Jan _2 15:04:05.000 MST 2006", "January 2, 06 3:04:05.999PM -07:00", "2006 002 05.000"):
        assert.eq(time.parse_time(when.format(layout), layout, "Europe/Paris"), when)

def test_zones():
    assert.eq(str(time.parse_time("2020-01-01T00:00:00.5+02:00")), "2020-01-01 00:00:00.5 +0200 +0200")
    assert.eq(str(time.time(year = 2021, month = 3, day = 28, hour = 2, minute = 30, location = "Europe/Paris")), "2021-03-28 03:30:00 +0200 CEST")
    repeated = [time.parse_time("2021-10-31 02:30 " + name, "2006-01-02 15:04 MST", "Europe/Paris") for name in ("CEST", "CET")]
    assert.eq(repeated[1] - repeated[0], time.hour)
    assert.fails(lambda: time.parse_time("2020-01-01 EST", "2006-01-02 MST"), "EST names no time of this location")
    assert.eq([time.is_valid_timezone(name) for name in ("Asia/Tokyo", "asia/tokyo", "Local", "../etc")], [True, False, False, False])

def test_the_calendar():
    assert.eq(str(time.time(year = 2020, month = 14, day = 0)), "2021-01-31 00:00:00 +0000 UTC")
    assert.eq(time.parse_time("9999-12-31T23:59:59Z").unix, 253402300799)
    assert.eq(time.from_timestamp(0, -1).unix, -1)
    assert.fails(lambda: time.parse_time("2100-02-29", "2006-01-02"), "day out of range")
    assert.fails(lambda: time.from_timestamp(1 << 62), "time out of range")
    assert.fails(time.now, "the host has given no clock")

def test_json_refuses_raw_control_characters():
    for text in ('"\t"', '"\\n\n"', '{"\x00": 1}', '"é\x1f"'):
        assert.fails(lambda: json.decode(text), "invalid character .* in string literal")
        assert.fails(lambda: json.indent(text), "invalid character")

# `assert.eq` would let a float be one unit off.
def test_math_gives_the_nearest_float():
    assert.eq([n for n in range(-323, 309) if n != 23 and math.pow(10, n) != float("1e%d" % n)], [])
    assert.true(math.exp(1) == math.e and math.log(math.e) == 1.0)
    assert.true(math.sinh(2) == 3.6268604078470186 and math.cosh(1) == 1.5430806348152437)
    assert.eq(str(math.acosh(-8942534.341969823)), "nan")

def test_parsed_zones():
    def parsed(zone, layout, location = "UTC"):
        return str(time.parse_time("2024-01-02 03:04 " + zone, "2006-01-02 15:04 " + layout, location))[11:]

    assert.eq(parsed("Z", "Z07:00", "Europe/London"), "03:04:00 +0000 UTC")
    assert.eq(parsed("UTC", "MST", "Europe/London"), "03:04:00 +0000 UTC")
    assert.eq(parsed("+00:00", "Z07:00", "Europe/London"), "03:04:00 +0000 GMT")
    assert.eq(parsed("+00:00", "Z07:00", "Europe/Paris"), "03:04:00 +0000 +0000")
    assert.eq(parsed("GMT", "MST", "Europe/Paris"), "03:04:00 +0000 GMT")
    assert.eq(parsed("GMT+3", "MST"), "03:04:00 +0300 GMT+3")
    assert.eq(parsed("-0500 EST", "-0700 MST"), "03:04:00 -0500 EST")
    assert.eq(parsed("MSD", "MST", "Europe/Moscow"), "02:04:00 +0300 MSK")
    for zone, layout in (("+25:00", "Z07:00"), ("-0161", "-0700"), ("-0500 est", "-0700 MST"), ("GMT+24", "MST")):
        assert.fails(lambda: parsed(zone, layout), "cannot parse")

def test_a_day_of_the_year_must_agree_with_the_date():
    assert.eq(time.parse_time("2024-02-29 060", "2006-01-02 002").day, 29)
    assert.fails(lambda: time.parse_time("2024-02-28 060", "2006-01-02 002"), "day-of-year does not match day")
    assert.fails(lambda: time.parse_time("2024-03 060", "2006-01 002"), "day-of-year does not match month")

def test_a_brace_that_starts_no_count_stands_for_itself():
    assert.fails(lambda: fail(r"aabbbccc{éA\{,1}{a}{"), r"^fail: a{2}b{2,}c{2,3}\{\p{L}\x{41}\\{,1}{a}{$")
