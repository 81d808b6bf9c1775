def risky()!:
    return fetch("a")

def plain():
    errdefer risky()
    defer print(risky())
    recover try risky()

def handled()!:
    size = try len("a")
    name = try risky().name
    value = plain() catch 0
    return (lambda: try risky())()

defer plain()
