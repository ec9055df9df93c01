subdir('support')

programs = {
  'stress': ['stress/animation.c', 'stress/application.c', 'stress/downstream.c',
    'stress/interleavings.c', 'stress/judge.c', 'stress/main.c', 'stress/player.c',
    'stress/upstream.c'],
  'faults': ['faults.c'],
  'soak': ['soak.c'],
  'limits': ['limits.c'],
  'manners': ['manners.c'],
  'threads': ['threads.c'],
  'noise': ['noise.c', 'fuzz.c'],
}
program_args = ['-DCLIP_PATH="@0@"'.format(meson.current_source_dir() / '../elements/data/clip.h264')]
program_args += '-DWITH_ANALYTICS=@0@'.format(gst_analytics_dep.found().to_int())
if cudart_dep.found()
  busy_kernel = custom_target('busy-kernel.o',
    input: 'busy-kernel.cu',
    output: 'busy-kernel.o',
    command: [nvcc, nvcc_args, '-c', '@INPUT@', '-o', '@OUTPUT@'])
  programs += {'manners': ['manners.c', busy_kernel], 'kernels': ['kernels.c']}
  program_args += '-DHAVE_CUDA'
endif
if gst_cuda_dep.found()
  programs += {'copies': ['copies.c']}
  program_args += '-DHAVE_CUDA_MEMORY'
endif

foreach name, sources : programs
  program = executable('robustness-' + name, sources,
    c_args: program_args, dependencies: linked_dep)
  # The programs time each test out themselves.
  test(name, program, env: test_env, timeout: 0, protocol: 'tap',
    suite: name == 'limits' ? ['robustness', 'capped'] : 'robustness')
endforeach

benchmark('growth', executable('robustness-growth', 'growth.c', dependencies: linked_dep),
  env: test_env, timeout: 0, protocol: 'tap')

# It links only with clang; scripts/sanitize builds it.
executable('robustness-fuzz', 'fuzz.c', c_args: program_args,
  link_args: '-fsanitize=fuzzer', dependencies: linked_dep, build_by_default: false)
