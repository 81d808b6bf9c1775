//! The memory that Linux's control groups leave to this process, as a container or a cluster's scheduler sets them.
//!
//! Groups form a tree, and the limit of a group holds for all processes below it together. Slurm, for one, limits a job,
//! and runs each task in a leaf some levels down that may have no memory controller. So every level is asked.

#![expect(clippy::disallowed_methods, reason = "it reads the kernel's files, and no source")]

use std::fs;
use std::path::{Component, Path};

use procfs_core::process::{MountInfo, MountInfos};
use procfs_core::{FromRead, ProcessCGroup, ProcessCGroups};

use super::field;

/// Version 1 writes "no limit" as a number near 2⁶³.
const NO_LIMIT: u64 = 1 << 62;

/// What one version of control groups calls things.
struct Version {
    /// The files that hold a limit.
    limits: &'static [&'static str],
    /// The file that holds the usage of a group and all groups below it.
    usage: &'static str,
    /// The lines of `memory.stat` for the part of that usage which the kernel frees on demand. Files in a tmpfs are not
    /// among them: `cache` and `file` count those, but only swap could take them.
    reclaimable: &'static [&'static str],
}

const VERSION_1: Version = Version {
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    reclaimable: &["total_active_file", "total_inactive_file"],
};

const VERSION_2: Version = Version {
    // Past `memory.high` a process is not killed, but is slowed to a crawl.
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    reclaimable: &["active_file", "inactive_file", "slab_reclaimable"],
};

/// The least that any group of this process has left, if any has a limit. `root` is `/`, or a mock of it.
pub fn memory_left(root: &Path) -> Option<u64> {
    let groups = ProcessCGroups::from_file(root.join("proc/self/cgroup")).ok()?;
    let mounts = MountInfos::from_file(root.join("proc/self/mountinfo")).ok()?;
    let in_mounts = |group| mounts.iter().filter_map(move |mount| left_in_mount(root, group, mount));
    groups.0.iter().flat_map(in_mounts).min()
}

/// The smallest amount of memory left in `group` or in any group above it that `mount` shows. None if `mount` is not
/// the group's memory hierarchy, or if no level has a limit.
fn left_in_mount(root: &Path, group: &ProcessCGroup, mount: &MountInfo) -> Option<u64> {
    let has_memory = group.controllers.iter().any(|controller| controller == "memory");
    let version = match mount.fs_type.as_str() {
        "cgroup" if has_memory && mount.super_options.contains_key("memory") => &VERSION_1,
        "cgroup2" if group.hierarchy == 0 => &VERSION_2,
        _ => return None,
    };
    // A container mounts only its own part of the tree. A path with `..` is outside that part.
    let leaf = Path::new(&group.pathname).strip_prefix(&mount.root).ok()?;
    if leaf.components().any(|component| component == Component::ParentDir) {
        return None;
    }
    let top = root.join(mount.mount_point.strip_prefix("/").ok()?);
    leaf.ancestors().filter_map(|level| left_in_group(&top.join(level), version)).min()
}

/// What the group in `directory` has left, if it has a limit.
fn left_in_group(directory: &Path, version: &Version) -> Option<u64> {
    let read = |name: &str| fs::read_to_string(directory.join(name)).unwrap_or_default();
    // A file that is missing, or that holds `max`, is no number.
    let number = |name: &str| read(name).trim().parse::<u64>().ok();
    let statistics = read("memory.stat");

    // Version 1 also tells the limit of the groups above, which a container may not see.
    let inherited = field(&statistics, "hierarchical_memory_limit");
    let limits = version.limits.iter().filter_map(|name| number(name)).chain(inherited);
    let limit = limits.min().filter(|&limit| limit < NO_LIMIT)?;

    let reclaimable: u64 = version.reclaimable.iter().filter_map(|name| field(&statistics, name)).sum();
    let held = number(version.usage).unwrap_or(0).saturating_sub(reclaimable);
    Some(limit.saturating_sub(held))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNT_1: &str = "40 36 0:36 / /cg/memory rw,relatime shared:9 - cgroup cgroup rw,memory\n";
    const MOUNT_2: &str = "46 36 0:42 / /cg rw,relatime - cgroup2 cgroup2 rw,nsdelegate\n";
    const UNLIMITED_1: &str = "9223372036854771712\n";

    /// The memory that is left on a mock machine with these `files`.
    fn left(groups: &str, mounts: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files.iter().chain(&[("proc/self/cgroup", groups), ("proc/self/mountinfo", mounts)]) {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        memory_left(root.path())
    }

    #[test]
    fn a_parent_limits_a_leaf_that_has_no_memory_controller() {
        let files = [
            ("cg/job/memory.max", "1000\n"),
            ("cg/job/memory.current", "100\n"),
            ("cg/job/step/memory.max", "max\n"),
            ("cg/job/step/task/cgroup.procs", "7\n"),
        ];
        assert_eq!(left("0::/job/step/task\n", MOUNT_2, &files), Some(900));
    }

    #[test]
    fn what_siblings_hold_is_subtracted() {
        let files = [
            ("cg/job/memory.max", "1000\n"),
            ("cg/job/memory.current", "710\n"),
            ("cg/job/task/memory.max", "500\n"),
            ("cg/job/task/memory.current", "10\n"),
        ];
        assert_eq!(left("0::/job/task\n", MOUNT_2, &files), Some(290));
    }

    #[test]
    fn a_tmpfs_is_subtracted_and_the_page_cache_is_not() {
        let statistics = "anon 100\nfile 800\nshmem 300\ninactive_file 450\nactive_file 50\nslab_reclaimable 20\n";
        let files = [("cg/memory.max", "1000\n"), ("cg/memory.current", "920\n"), ("cg/memory.stat", statistics)];
        assert_eq!(left("0::/\n", MOUNT_2, &files), Some(600));
    }

    #[test]
    fn the_throttling_limit_counts_and_may_be_passed_already() {
        let files = [("cg/memory.max", "max\n"), ("cg/memory.high", "500\n"), ("cg/memory.current", "520\n")];
        assert_eq!(left("0::/\n", MOUNT_2, &files), Some(0));
    }

    #[test]
    fn version_1_counts_siblings_and_tmpfs_beside_an_idle_version_2() {
        let statistics = "inactive_file 0\ntotal_rss 400\ntotal_cache 500\ntotal_shmem 300\ntotal_inactive_file 200\n";
        let files = [
            ("cg/memory/job/memory.limit_in_bytes", "1000\n"),
            ("cg/memory/job/memory.usage_in_bytes", "900\n"),
            ("cg/memory/job/memory.stat", statistics),
            ("cg/memory/job/task/memory.limit_in_bytes", UNLIMITED_1),
            ("cg/memory/job/task/memory.usage_in_bytes", "10\n"),
            ("cg/memory/other/memory.limit_in_bytes", "1\n"),
        ];
        let groups = "5:cpu,cpuacct:/other\n4:memory:/job/task\n0::/\n";
        assert_eq!(left(groups, &[MOUNT_1, MOUNT_2].concat(), &files), Some(300));
    }

    #[test]
    fn a_container_sees_its_own_group_at_the_top_and_inherits_a_limit() {
        let mount = "40 36 0:36 /pod/box /cg/memory ro - cgroup cgroup rw,memory\n";
        let files = [
            ("cg/memory/memory.limit_in_bytes", UNLIMITED_1),
            ("cg/memory/memory.usage_in_bytes", "100\n"),
            ("cg/memory/memory.stat", "hierarchical_memory_limit 800\n"),
        ];
        assert_eq!(left("4:memory:/pod/box\n", mount, &files), Some(700));
    }

    #[test]
    fn no_limit_is_made_up() {
        assert_eq!(left("0::/job\n", MOUNT_2, &[("cg/job/memory.max", "max\n")]), None);
        assert_eq!(left("4:memory:/\n", MOUNT_1, &[("cg/memory/memory.limit_in_bytes", UNLIMITED_1)]), None);
        assert_eq!(left("0::/../elsewhere\n", MOUNT_2, &[("cg/memory.max", "1\n")]), None);
        assert_eq!(left("", "", &[]), None);
    }
}
