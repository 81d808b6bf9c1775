load("lib.star", "helper", "_private")
count = 1
count += 1
helper = 2
for n in range(cuont):
    break
def f(a = 1, b, *, **rest):
    load("lib.star", "inner")
    while a:
        pass
    f(a = 1, a = 2, 3)
    f() = 1
    continue
return set()
