//! How much more memory this process can have.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use sysinfo::{MemoryRefreshKind, System};

/// Free memory, within the limit of a container or a job; `None` where the system does not say.
pub(super) fn free_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // Not `available_memory`, which on macOS includes the pages that programs are using.
    let free = (system.total_memory() > 0)
        .then(|| system.total_memory().saturating_sub(system.used_memory()));
    free.into_iter().chain(left_in_control_groups(Path::new("/proc/self"))).min()
}

/// What is left under a cap on the address space, such as `ulimit -v` sets, if there is one.
#[cfg(target_os = "linux")]
pub(super) fn address_space_left() -> Option<u64> {
    let cap = rustix::process::getrlimit(rustix::process::Resource::As).current?;
    let statm = read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = statm.split(' ').next()?.parse().ok()?;
    Some(cap.saturating_sub(pages * rustix::param::page_size() as u64))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn address_space_left() -> Option<u64> {
    None
}

/// The least that a process's control group, or any above it, still allows.
///
/// `sysinfo` offers two figures, and neither serves. One counts cached files as used. The other
/// leaves out shared memory, and whatever a job's other groups take from their common limit.
fn left_in_control_groups(process: &Path) -> Option<u64> {
    let (mount, group) = memory_group(process)?;
    group.ancestors().filter_map(|group| left_in(&mount.join(group))).min()
}

/// Where the memory controller is mounted, and the process's group below that.
fn memory_group(process: &Path) -> Option<(PathBuf, PathBuf)> {
    let has_memory = |list: &str| list.split(',').any(|name| name == "memory");
    let groups = read_to_string(process.join("cgroup")).ok()?;
    let mut groups = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    // Version 1 lists its controllers. Version 2 lists none, and serves only if 1 does not.
    let old = groups.clone().find(|group| has_memory(group.0));
    let (_, group) = old.or_else(|| groups.find(|group| group.0.is_empty()))?;
    read_to_string(process.join("mountinfo")).ok()?.lines().find_map(|line| {
        let fields: Vec<&str> = line.split(' ').collect();
        let [_, _, _, root, mount, .., kind, _, options] = fields[..] else { return None };
        let serves =
            if old.is_some() { kind == "cgroup" && has_memory(options) } else { kind == "cgroup2" };
        let below = Path::new(group).strip_prefix(root).ok().filter(|_| serves)?;
        Some((mount.into(), below.into()))
    })
}

/// `None` if the group has no limit. Cached files count as free: the kernel drops them before it
/// kills. Version 1 puts `total_` before the figures that include the groups below.
fn left_in(group: &Path) -> Option<u64> {
    let read = |name: &str| read_to_string(group.join(format!("memory.{name}"))).ok();
    let number = |new, old| read(new).or_else(|| read(old))?.trim().parse::<u64>().ok();
    let (limit, usage) = (number("max", "limit_in_bytes")?, number("current", "usage_in_bytes")?);
    let (stat, is_old) = (read("stat").unwrap_or_default(), read("max").is_none());
    let sum = |names: &[&str]| -> u64 {
        let entries = stat.lines().filter_map(|line| line.split_once(' '));
        entries
            .filter(|entry| names.contains(&entry.0))
            .flat_map(|entry| entry.1.parse::<u64>())
            .sum()
    };
    let (cached, held) = if is_old {
        (sum(&["total_active_file", "total_inactive_file"]), sum(&["total_rss", "total_shmem"]))
    } else {
        (sum(&["active_file", "inactive_file", "slab_reclaimable"]), sum(&["anon", "shmem"]))
    };
    // The files are read at different moments, and version 1's usage is only approximate.
    Some(limit.saturating_sub(usage.saturating_sub(cached).max(held)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// Writes the files, with `@` for the folder that holds them, and reads them as a process's.
    fn left(name: &str, files: &[(&str, &str)]) -> Option<u64> {
        let folder = std::env::temp_dir().join(format!("awale-{name}-{}", std::process::id()));
        for (path, text) in files {
            let path = folder.join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text.replace('@', folder.to_str().unwrap())).unwrap();
        }
        let left = left_in_control_groups(&folder);
        std::fs::remove_dir_all(folder).unwrap();
        left
    }

    const NEW: (&str, &str) = ("mountinfo", "1 0 0:1 / @/fs rw shared:4 - cgroup2 cgroup2 rw\n");

    #[test]
    fn a_job_s_other_steps_and_shared_memory_are_used_and_its_cache_is_free() {
        let files = [
            NEW,
            ("cgroup", "0::/job/step\n"),
            ("fs/job/memory.max", "1000\n"),
            ("fs/job/memory.current", "950\n"),
            (
                "fs/job/memory.stat",
                "anon 600\nfile 300\nshmem 100\ninactive_file 150\nactive_file 50\n",
            ),
            ("fs/job/step/memory.max", "max\n"),
            ("fs/job/step/memory.current", "100\n"),
            ("fs/job/step/memory.stat", "anon 100\n"),
        ];
        assert_eq!(left("job", &files), Some(250));
    }

    #[test]
    fn a_container_of_version_1_sees_its_own_group_as_the_root() {
        let mounts = "1 0 0:1 / @/unified rw - cgroup2 cgroup2 rw\n\
                      2 0 0:2 /docker/a @/cpu rw - cgroup cgroup rw,cpu\n\
                      3 0 0:3 /docker/a @/fs rw - cgroup cgroup rw,memory\n";
        let files = [
            ("mountinfo", mounts),
            ("cgroup", "4:memory:/docker/a\n1:cpu:/docker/a\n0::/\n"),
            ("fs/memory.limit_in_bytes", "1000\n"),
            ("fs/memory.usage_in_bytes", "900\n"),
            ("fs/memory.stat", "inactive_file 70\ntotal_rss 300\ntotal_inactive_file 200\n"),
        ];
        assert_eq!(left("container", &files), Some(300));
    }

    #[test]
    fn without_a_limit_there_is_no_figure() {
        let group = [("cgroup", "0::/\n"), ("fs/memory.max", "max\n"), ("fs/memory.current", "1")];
        assert_eq!(left("unlimited", &[&group[..], &[NEW]].concat()), None);
        assert_eq!(left("absent", &[NEW]), None);
    }
}
