isa_args = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  isa_args += {
    'avx2': ['-DCIF_ISA_AVX2', '-mavx2'],
    'avx512': ['-DCIF_ISA_AVX512', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi',
      '-mavx512vnni'],
  }
endif

sanitizes = get_option('b_sanitize') != 'none' or ' '.join(get_option('c_args')).contains('-fsanitize=')
sanitizer_args = sanitizes ? ['-DCIF_SANITIZED'] : []

kernel_sources = files('border.c', 'filter.c', 'filter-down.c', 'filter-pick.c', 'filter-turn.c',
  'isa.c', 'mandelbrot.c', 'measure.c', 'move.c', 'packing.c', 'picks.c', 'transpose.c', 'warp.c',
  'warp-patch.c', 'warp-sample.c')
kernel_libraries = []
foreach isa, args : isa_args
  kernel_libraries += static_library('cpu-' + isa, kernel_sources,
    c_args: args + sanitizer_args,
    include_directories: root_include,
    gnu_symbol_visibility: 'hidden')
endforeach

cpu_dep = declare_dependency(
  link_with: static_library('cpu', 'backend.c', 'row-bands.c', 'part.c',
    link_with: kernel_libraries,
    dependencies: core_dep,
    gnu_symbol_visibility: 'hidden'),
  dependencies: core_dep)
