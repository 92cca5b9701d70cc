/* Telling what a process made from what it inherited through fork(). */
#pragma once

/* A number that is higher in a child than in its parent. Unlike getpid() it takes no system call.
 */
unsigned pm_fork_depth(void);
