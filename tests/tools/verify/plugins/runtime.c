/* Stands in for a C++ runtime that this machine has, and the host's image lacks. */
int other_runtime;
