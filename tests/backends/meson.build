cpu_oracle_dep = declare_dependency(
  link_with: static_library('oracle', 'oracle.c', 'oracle-convert.c', 'oracle-tensor.c',
    dependencies: core_dep,
    gnu_symbol_visibility: 'hidden'))

test('kernels',
  executable('backends-kernels', 'cases.c', 'frame.c', 'kernels.c',
    dependencies: [cpu_dep, cuda_dep, cpu_oracle_dep]),
  # The oracle is nearly twenty times slower under the sanitizers.
  args: get_option('b_sanitize') == 'none' ? [] : ['--effort=0.1'],
  protocol: 'tap',
  suite: 'backends',
  timeout: 900)

if cudart_dep.found()
  test('portions',
    executable('backends-portions', 'frame.c', 'portions.c', dependencies: [cpu_dep, cuda_dep]),
    protocol: 'tap',
    suite: 'backends',
    timeout: 300)
  test('programs',
    executable('backends-programs', 'cases.c', 'programs.c', dependencies: [cpu_dep, cuda_dep]),
    protocol: 'tap',
    suite: 'backends',
    timeout: 300)
endif
