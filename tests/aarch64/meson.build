# ./run compares what this prints with what its cross build does.
executable('aarch64-digests', 'digests.c', dependencies: test_support_dep)
