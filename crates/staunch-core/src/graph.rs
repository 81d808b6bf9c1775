//! Finds the cycles of a directed graph, and orders its nodes by their dependencies.

use std::collections::{BTreeMap, VecDeque};

use crate::Span;

/// A directed graph whose nodes are numbered from 0. Each edge has the span of the source text that causes it.
#[derive(Default)]
pub struct Graph {
    /// For each node, the indices of its first and its last edge. The edges of a node form a linked list, so that no
    /// node needs an allocation of its own.
    ends: Vec<Option<[u32; 2]>>,
    edges: Vec<Edge>,
}

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    span: Span,
    /// The next edge from the same node.
    next: Option<u32>,
}

/// The nodes of a cycle, starting at the lowest, each with the span of its edge to the next.
pub type Cycle = Vec<(usize, Span)>;

/// The result of [`Graph::analyse`].
#[derive(Default)]
pub struct Analysis {
    /// Every node, dependencies first: an edge from `a` to `b` puts `b` before `a`, unless the two share a cycle.
    ///
    /// A graph that only [`Graph::link`] has grown ends at the highest node that has an edge. The caller must append
    /// any higher nodes itself.
    pub order: Vec<usize>,
    /// For each strongly connected component that has a cycle, the shortest cycle through its lowest node.
    pub cycles: Vec<Cycle>,
    /// For each node, the lowest node of its strongly connected component.
    pub components: Vec<usize>,
}

impl Graph {
    /// A graph with `count` nodes and no edges.
    pub fn with_nodes(count: usize) -> Self {
        Self { ends: vec![None; count], edges: Vec::new() }
    }

    /// Adds an edge. If `from` or `to` is not a node yet, the graph grows to include it and every lower number.
    pub fn link(&mut self, from: usize, to: usize, span: Span) {
        self.ends.resize(self.ends.len().max(from.max(to) + 1), None);
        let new = self.edges.len() as u32;
        self.edges.push(Edge { to: to as u32, span, next: None });
        match &mut self.ends[from] {
            Some([_, last]) => self.edges[std::mem::replace(last, new) as usize].next = Some(new),
            no_edges => *no_edges = Some([new, new]),
        }
    }

    /// Whether any edge starts at `node`.
    pub fn has_edge_from(&self, node: usize) -> bool {
        self.ends.get(node).is_some_and(Option::is_some)
    }

    /// The target and the span of each edge from `node`, in the order in which they were added.
    fn edges_from(&self, node: usize) -> impl Iterator<Item = (usize, Span)> {
        let mut next = self.ends[node].map(|[first, _]| first);
        std::iter::from_fn(move || {
            let edge = self.edges[next? as usize];
            next = edge.next;
            Some((edge.to as usize, edge.span))
        })
    }

    /// Orders the nodes and finds the cycles.
    ///
    /// Both come from the strongly connected components, found with Gabow's path-based algorithm. The depth-first
    /// search keeps its own stack, so a long chain cannot overflow the native one.
    pub fn analyse(&self) -> Analysis {
        let mut analysis = Analysis { order: Vec::with_capacity(self.ends.len()), ..Analysis::default() };

        // For each node that has been visited, its position in `stack`.
        let mut stack_position = vec![None; self.ends.len()];

        // For each node whose component is complete, the lowest node of that component.
        let mut component = vec![None; self.ends.len()];

        // The visited nodes whose components are not complete.
        let mut stack = Vec::new();

        // The positions in `stack` at which a component may start.
        let mut boundaries = Vec::new();

        // The path of the search: each node, and its edges that have not been followed.
        let mut path = Vec::new();
        for start in 0..self.ends.len() {
            if stack_position[start].is_none() {
                path.push((start, self.edges_from(start)));
            }
            while let Some((node, edges)) = path.last_mut() {
                let node = *node;
                // On the first visit, the node is a component of its own.
                if stack_position[node].is_none() {
                    stack_position[node] = Some(stack.len() as u32);
                    boundaries.push(stack.len() as u32);
                    stack.push(node);
                }
                if let Some((next, _)) = edges.next() {
                    match stack_position[next] {
                        None => path.push((next, self.edges_from(next))),
                        // An edge back into the stack closes a cycle, which joins every component from there on.
                        Some(earlier) if component[next].is_none() => {
                            boundaries.truncate(boundaries.partition_point(|&boundary| boundary <= earlier));
                        }
                        Some(_) => {}
                    }
                    continue;
                }
                path.pop();
                if let Some(first) = boundaries.pop_if(|boundary| Some(*boundary) == stack_position[node]) {
                    // All edges of the node have been followed, and none led further back in the stack. So the node
                    // and everything above it in the stack form a complete component.
                    let first = first as usize;
                    let lowest = stack[first..].iter().copied().min().unwrap_or(node);
                    stack[first..].iter().for_each(|&member| component[member] = Some(lowest));
                    analysis.cycles.extend(self.shortest_cycle(lowest, &component));
                    analysis.order.extend(stack.drain(first..));
                }
            }
        }
        analysis.components = component.into_iter().flatten().collect();
        analysis
    }

    /// Searches breadth first, within the component of `start`, for a way back to `start`, which must be the lowest
    /// node of that component. Returns None if the component is a single node with no edge to itself.
    fn shortest_cycle(&self, start: usize, component: &[Option<usize>]) -> Option<Cycle> {
        if !self.edges_from(start).any(|edge| component[edge.0] == Some(start)) {
            return None;
        }

        // For each node that the search has reached, the node before it and the span of the edge between them.
        let mut reached_from = BTreeMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for (next, span) in self.edges_from(node).filter(|edge| component[edge.0] == Some(start)) {
                if next == start {
                    let back = std::iter::successors(Some((node, span)), |step| reached_from.get(&step.0).copied());
                    return Some(Vec::from_iter(back).into_iter().rev().collect());
                }
                reached_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    (node, span)
                });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileId;

    #[test]
    fn each_component_gives_its_shortest_cycle_and_the_rest_is_ordered() {
        let mut graph = Graph::default();
        for (from, to) in [(0, 3), (3, 2), (2, 1), (1, 3), (1, 2), (0, 5), (5, 4), (6, 6)] {
            graph.link(from, to, Span::new(FileId::ENTRY, 0..0));
        }
        let Analysis { order, cycles, components } = graph.analyse();
        let members = Vec::from_iter(cycles.iter().map(|cycle| Vec::from_iter(cycle.iter().map(|step| step.0))));
        assert_eq!(members, [vec![1, 2], vec![6]]);
        assert_eq!(components, [0, 1, 1, 1, 4, 5, 6]);
        assert_eq!(order[3..], [4, 5, 0, 6]);
    }
}
