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

kernel_sources = files(
  'kernels/isa.c', 'kernels/mandelbrot.c', 'kernels/measure.c', 'kernels/tensor.c',
  'kernels/alpha/survey.c',
  'kernels/convert/blend.c', 'kernels/convert/convert.c', 'kernels/convert/demosaic.c',
  'kernels/convert/find-runs.c', 'kernels/convert/find-shuffle.c', 'kernels/convert/from-pixels.c',
  'kernels/convert/fused.c', 'kernels/convert/light.c', 'kernels/convert/matrix.c',
  'kernels/convert/mixes.c', 'kernels/convert/pick.c', 'kernels/convert/read.c',
  'kernels/convert/resample.c', 'kernels/convert/shuffle.c', 'kernels/convert/sources.c',
  'kernels/convert/strands.c', 'kernels/convert/targets.c', 'kernels/convert/to-pairs.c',
  'kernels/convert/to-pixels.c', 'kernels/convert/to-plane.c', 'kernels/convert/write.c',
  'kernels/convert/doubling.c', 'kernels/convert/tabulate.c', 'kernels/convert/threes.c',
  'kernels/move/border.c', 'kernels/move/move.c', 'kernels/move/transpose.c',
  'kernels/separable/across-picked.c', 'kernels/separable/across-transposed.c',
  'kernels/separable/down.c', 'kernels/separable/picks.c', 'kernels/separable/separable.c',
  'kernels/separable/sharpen.c', 'kernels/separable/weigh-plane.c',
  'kernels/warp/patch.c', 'kernels/warp/sample.c', 'kernels/warp/warp.c')
kernel_libraries = []
foreach isa, args : isa_args
  kernel_libraries += static_library('cpu-' + isa, kernel_sources,
    c_args: args + sanitizer_args,
    include_directories: root_include,
    gnu_symbol_visibility: 'hidden')
endforeach

cpu_dep = declare_dependency(
  link_with: static_library('cpu', 'schedule/backend.c', 'schedule/bands.c', 'schedule/part.c',
    link_with: kernel_libraries,
    dependencies: core_dep,
    gnu_symbol_visibility: 'hidden'),
  dependencies: core_dep)
