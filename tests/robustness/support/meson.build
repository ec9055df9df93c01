wrapped = ['gst_init', 'g_try_malloc', 'g_try_malloc0', 'g_thread_try_new', 'cif_cpu_backend_new']
ledger_sources = ['late-cpu.c', 'ledger.c', 'linked.c', 'usage.c', 'wrap-glib.c']

if cudart_dep.found()
  runtime_calls = [
    'cudaDeviceGetAttribute', 'cudaEventCreateWithFlags',
    'cudaEventDestroy', 'cudaEventRecord', 'cudaEventSynchronize', 'cudaFree', 'cudaFreeHost',
    'cudaFuncGetAttributes', 'cudaFuncSetAttribute', 'cudaGetDeviceCount', 'cudaHostAlloc',
    'cudaEventQuery', 'cudaHostRegister', 'cudaHostUnregister',
    'cudaLaunchKernelExC', 'cudaMalloc', 'cudaMemcpy2DAsync', 'cudaMemcpyAsync', 'cudaMemsetAsync',
    'cudaPointerGetAttributes', 'cudaStreamCreateWithPriority', 'cudaStreamDestroy',
    'cudaStreamSynchronize', 'cudaStreamWaitEvent',
  ]
  wrapped += runtime_calls + ['__cudaRegisterFunction', 'cif_launch_copy', 'g_module_symbol']
  ledger_sources += ['wrap-driver.c', 'wrap-runtime.c']
  test('every-call-is-wrapped', find_program('unwrapped-calls'),
    args: [meson.project_source_root() / 'cuda', runtime_calls], suite: 'robustness',
    protocol: 'tap')
endif

linked_dep = declare_dependency(
  link_with: elements,
  link_whole: static_library('ledger', ledger_sources,
    dependencies: [test_support_dep.partial_dependency(includes: true), elements_deps]),
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  dependencies: [test_support_dep, elements_deps])
