# nvcc runs as a plain program: Meson's own CUDA support links the shared runtime, which hosts with
# only a driver lack.
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
cudart_dep = dependency('', required: false)
gst_cuda_dep = dependency('', required: false)
cuda_sources = files('absent.c')

if nvcc.found()
  # The nvcc on the PATH may be a wrapper, so ask it where it is. The toolkit around it is laid out
  # in one of NVIDIA's, conda's and Debian's ways.
  fs = import('fs')
  nvcc_log = run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true).stderr()
  nvcc_path = nvcc_log.split('_HERE_=')[1].split('\n')[0] / 'nvcc'
  toolkit = fs.parent(fs.parent(run_command('realpath', nvcc_path, check: true).stdout().strip()))
  toolkit_target = toolkit / 'targets' / host_machine.cpu_family() + '-linux'
  toolkit_root = fs.is_file(toolkit_target / 'include/cuda.h') ? toolkit_target : toolkit
  toolkit_libraries = [toolkit_root / 'lib', toolkit_root / 'lib64']
  cudart_dep = declare_dependency(
    compile_args: ['-idirafter', toolkit_root / 'include'],
    dependencies: [
      cc.find_library('cudart_static', dirs: toolkit_libraries),
      cc.find_library('rt'),
      cc.find_library('dl'),
      threads_dep,
    ])

  nvcc_args = ['-std=c++17', '-O3', '--fmad=false', '-Xfatbin=-compress-all', '--threads=0',
    '-Xcompiler=-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics',
    '-I' + meson.project_source_root()]
  if get_option('werror')
    nvcc_args += '--Werror=all-warnings'
  endif

  # Machine code also serves the later GPUs of its major version, except for Jetsons, which are part
  # of an Arm processor.
  known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  impossible = host_machine.cpu_family() == 'aarch64' ? [] : ['87', '110']
  oldest = 0
  newest = 0
  foreach arch : get_option('cuda-architectures')
    if 'sm_' + arch in known and arch not in impossible
      nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
      number = arch.to_int()
      oldest = oldest == 0 or number < oldest ? number : oldest
      newest = number > newest and number <= 90 ? number : newest
    endif
  endforeach
  assert(oldest != 0, 'None of cuda-architectures suits this processor and nvcc, which knows ' +
    ' '.join(known))

  # Any other GPU takes the newest PTX that it can load. No kernel gains from anything after sm_90.
  foreach arch : newest > oldest ? [oldest, newest] : [oldest]
    nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(arch)
  endforeach

  cuda_sources = files(
    'kernels/separable/choice.c', 'kernels/separable/matrices.c',
    'kernels/warp/tiles.c',
    'runtime/context.c', 'runtime/host-copy.c', 'runtime/memory.c',
    'runtime/streams.c', 'runtime/transfer.c',
    'schedule/backend.c', 'schedule/boxes.c', 'schedule/hand-over.c', 'schedule/portions.c',
    'schedule/program.c', 'schedule/route.c', 'schedule/sender.c', 'schedule/slot.c',
    'schedule/tables.c')
  kernels = [
    'copy', 'mandelbrot', 'stats',
    'common/capabilities',
    'convert/convert',
    'move/move',
    'redact/redact',
    'separable/fragments', 'separable/general', 'separable/long', 'separable/sharpen',
    'separable/short', 'separable/weighing',
    'tensor/tensor',
    'warp/warp',
  ]
  foreach path : kernels
    name = path.underscorify()
    cuda_sources += custom_target(name + '.o',
      input: 'kernels' / path + '.cu',
      output: name + '.o',
      depfile: name + '.d',
      command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  endforeach

  gst_cuda_package = dependency('gstreamer-cuda-1.0', required: get_option('cuda-memory'),
    include_type: 'system')
  if gst_cuda_package.found()
    gst_cuda_dep = declare_dependency(
      dependencies: [gst_cuda_package, cudart_dep.partial_dependency(compile_args: true)])
  endif
endif

cuda_deps = [core_dep, cudart_dep, gst_cuda_dep, dependency('gmodule-no-export-2.0')]
cuda_dep = declare_dependency(
  link_with: static_library('cuda-backend',
    cuda_sources,
    dependencies: cuda_deps,
    gnu_symbol_visibility: 'hidden'),
  dependencies: cuda_deps)
