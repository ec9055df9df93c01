cpu_oracle_dep = declare_dependency(
  link_with: static_library('oracle', 'oracle.c',
    dependencies: core_dep,
    gnu_symbol_visibility: 'hidden'))

test('cpu-kernels',
  executable('cpu-kernels', 'cases.c', 'frame.c', 'kernels.c',
    dependencies: [cpu_dep, cpu_oracle_dep]),
  suite: 'cpu',
  timeout: 600)
