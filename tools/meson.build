vips_dep = dependency('vips', version: '>= 8.14', required: get_option('tool'),
  include_type: 'system')
mpegts_dep = dependency('gstreamer-mpegts-1.0', required: get_option('tool'),
  include_type: 'system')
has_tool = vips_dep.found() and mpegts_dep.found()
if not has_tool
  subdir_done()
endif

tool = executable('cudaimg',
  'caps-probe.c', 'elements.c', 'files.c', 'filter.c', 'formats.c', 'frame-caps.c', 'main.c',
  'options.c', 'progress.c', 'raw-writer.c', 'report.c', 'run.c', 'samples.c', 'settings.c',
  'picture/library.c', 'picture/load.c', 'picture/metadata.c', 'picture/netpbm.c',
  'picture/open.c', 'picture/reader.c', 'picture/writer.c',
  'video/autoplug.c', 'video/chroma-site.c', 'video/colorimetry.c', 'video/decoders.c',
  'video/jpeg-sampling.c', 'video/jpeg-stream.c', 'video/mend.c', 'video/reader.c',
  'video/streams.c', 'video/subtitles.c', 'video/tags.c', 'video/tracks.c', 'video/transport.c',
  'video/writer.c',
  c_args: '-DVERSION="@0@"'.format(meson.project_version()),
  include_directories: root_include,
  dependencies: [gst_base_dep, gst_video_dep, mpegts_dep, vips_dep,
    dependency('gstreamer-audio-1.0', include_type: 'system'),
    dependency('gstreamer-codecparsers-1.0', include_type: 'system'),
    dependency('gstreamer-pbutils-1.0', include_type: 'system')],
  link_with: plugin,
  install: true,
  install_rpath: get_option('prefix') / get_option('libdir') / 'gstreamer-1.0')
install_man('cudaimg.1')
