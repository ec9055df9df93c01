# Only -Dpython=enabled, which pip passes, installs the package. Python cannot load a module that
# was built with a sanitizer.
python_option = get_option('python').disable_auto_if(
  meson.is_cross_build() or get_option('b_sanitize') != 'none')
has_python = false
python = import('python').find_installation(required: python_option)
if not python.found()
  subdir_done()
endif

# Not its pkg-config file, which another prefix's pkg-config misreads.
python_deps = [
  declare_dependency(compile_args: '-isystem' + python.get_path('include')),
  dependency('gstreamer-app-1.0', required: python_option, include_type: 'system'),
  dependency('gstreamer-codecparsers-1.0', required: python_option, include_type: 'system'),
]
if not (python.language_version().version_compare('>= 3.10')
    and python_deps[1].found() and python_deps[2].found()
    and cc.has_header('Python.h', dependencies: python_deps, required: python_option)
    and cc.has_header('dlpack/dlpack.h', required: python_option))
  subdir_done()
endif

has_python = true
python_exports = meson.current_source_dir() / 'native/exports.map'
native_sources = files('native/frame.c', 'native/layout.c', 'native/module.c', 'native/reader.c',
  '../tools/caps-probe.c', '../tools/video/autoplug.c', '../tools/video/chroma-site.c',
  '../tools/video/colorimetry.c', '../tools/video/jpeg-sampling.c', '../tools/video/mend.c',
  gst_cuda_dep.found() ? 'native/device.c' : 'native/device-absent.c')
subdir('cudaimg')
