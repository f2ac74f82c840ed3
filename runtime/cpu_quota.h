// The limit that control groups put on this process's CPU time, as in a container.
#ifndef RUNTIME_CPU_QUOTA_H
#define RUNTIME_CPU_QUOTA_H

// How many CPUs the tightest quota of the process's groups and their ancestors would keep busy,
// rounded up, or INT_MAX if there is none. The arguments are the paths of /proc/self/cgroup and
// /proc/self/mountinfo. It allocates nothing.
int rt_cpu_quota(const char *groups_path, const char *mounts_path);

#endif
