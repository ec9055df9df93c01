cpu_dep = declare_dependency(
  link_with: static_library('cpu', 'backend.c',
    dependencies: core_dep,
    gnu_symbol_visibility: 'hidden'),
  dependencies: core_dep)
