"""The workloads of `benches/wide`: one for each feature, each a function of its size."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Job:
    # The text of each file, by its path.
    files: dict[str, str]
    # A command whose first word is `staunch`, or the path of another program from the folder of that.
    ours: str
    # A command that does the same, whose first word is on the PATH if the peer is installed.
    peer: str | None = None
    # Whether the two print the same bytes.
    agrees: bool = True
    statuses: tuple[int, ...] = (0,)


Workload = Callable[[int], Job]


@dataclass
class Workloads:
    by_name: dict[str, Workload] = field(default_factory=dict)

    def add(self, workload: Workload) -> Workload:
        """A decorator. The job of size 10 has ten times the work of that of size 1."""
        self.by_name[workload.__name__] = workload
        return workload
