# The build folder gets a package that can be imported.
package_dir = python.get_install_dir(pure: false) / 'cudaimg'
foreach name : ['__init__.py', '_frame.py', '_native.pyi', '_reader.py', 'py.typed']
  configure_file(input: name, output: name, copy: true)
  if python_option.enabled()
    python.install_sources(name, pure: false, subdir: 'cudaimg', install_tag: 'python-runtime')
  endif
endforeach

# extension_module() knows the stable ABI only from Meson 1.3.
python_module = shared_module('_native', native_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: '-DPy_LIMITED_API=0x030a0000',
  link_with: elements,
  dependencies: [elements_deps, python_deps],
  link_args: '-Wl,--version-script=' + python_exports,
  link_depends: python_exports,
  install: python_option.enabled(),
  install_dir: package_dir,
  install_tag: 'python-runtime')
