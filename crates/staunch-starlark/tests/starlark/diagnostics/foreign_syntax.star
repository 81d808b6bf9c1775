import math
class A: pass
a = 1 is None
b = f"{a}"
c = 2 ** 3
d = 1 && 2
e = {1, 2}
g = list(x for x in [1])
print "h"
assert 1 == 1
def i(x: int): pass
def j(x):
    if x = 1: pass
k = sum([null])
