/* Telling what a process made from what it inherited through fork(). */
#ifndef PAIMON_BASE_FORKS_H
#define PAIMON_BASE_FORKS_H

/* A number that is higher in a child than in its parent. Unlike getpid() it takes no system call.
 */
unsigned pm_fork_depth(void);

#endif
