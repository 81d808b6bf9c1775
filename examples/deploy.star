# Services from a short table, with a check that a caller can handle. Try `staunch eval examples/deploy.star -o yaml`.

Invalid = error_tags("Replicas")

def _service(name, offset, replicas)!:
    if replicas < 1:
        return Invalid.Replicas(message = "%s needs at least one replica" % name)
    return struct(
        name = name,
        ports = [8000 + offset],
        replicas = replicas,
        timeout = 90 * time.second,
    )

_SIZES = {"api": 3, "worker": 2}

services = [try _service(name, offset, _SIZES[name]) for offset, name in enumerate(_SIZES)]
