benchmark_deps = [elements_deps, gst_app_dep]
benchmark_support = static_library('benchmark-support', 'work.c', dependencies: benchmark_deps)

# NPP is in the toolkit, or wherever the compiler's own search paths lead.
npp_deps = []
foreach name : ['nppc', 'nppial', 'nppicc', 'nppidei', 'nppif', 'nppig']
  npp_deps += cc.find_library(name, dirs: toolkit_libraries, required: false)
endforeach
has_npp = npp_deps[0].found() and cc.has_header('npp.h', dependencies: cudart_dep)

executable('bench-kernels', 'kernels.c', 'peer-npp.c',
  c_args: has_npp ? '-DHAVE_NPP' : [],
  link_with: [benchmark_support, elements],
  dependencies: [benchmark_deps, has_npp ? npp_deps : []])

executable('bench-pipelines', 'neighbours.c', 'pipelines.c', 'rig.c',
  c_args: gst_cuda_dep.found() ? '-DHAVE_CUDA_MEMORY' : [],
  link_with: [benchmark_support, elements],
  dependencies: benchmark_deps)
