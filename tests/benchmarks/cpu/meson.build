# Loaded by ./run, so that every contender is timed in one process, on the same memory.
shared_module('cpu-benchmark', 'ours.c', 'stock.c', dependencies: [cpu_dep, cpu_oracle_dep])
