/* The process's worker threads, which all elements share. There are fewer than there are cores. */
#pragma once

/* `worker` is below the thread count asked for, and no two tasks running at once have the same. */
typedef void (*CifTask)(int task, int worker, void *data);

/* The threads to use for a user's `n-threads`: at most the cores, and a choice of ours for 0. */
int cif_workers_count(unsigned n_threads);

/* Runs tasks 0 to n_tasks - 1 on up to `n_threads` threads, the caller's among them, and returns
 * when all are done. It never waits for a worker that is busy with another caller's tasks. */
void cif_workers_run(int n_threads, int n_tasks, CifTask task, void *data);
