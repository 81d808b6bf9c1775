total = 1 +
uses_broken = total + missing
def broken(a b):
    return a
if total
    pass
else:
    pass
def body():
    pair = 1, 2,
    ordered = 0 < 1 < 2
      indented = 1
    for x in pair:
        pass
      pass
    text = "bad \q" + “curly”
    defer pair
    try:
        pass
    call = print(1, 2
    return 1 if call
import os
load("lib.star", name)
def empty():
closed = len(()))
